apiVersion: batch/v1
kind: CronJob
metadata:
  name: soda-collibra-integration
  labels:
    app.kubernetes.io/name: soda-collibra-integration
spec:
  schedule: "17 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 900
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      activeDeadlineSeconds: 1800
      # One retry only: exit code 1 may be a wrong password, and many tries lock the account.
      backoffLimit: 1
      podFailurePolicy:
        rules:
          # Bad config, or records rejected or removals held: another try would end the same way.
          - action: FailJob
            onExitCodes:
              operator: In
              values: [2, 3]
          # A drained node does not use up the retry.
          - action: Ignore
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
      template:
        metadata:
          labels:
            app.kubernetes.io/name: soda-collibra-integration
        spec:
          restartPolicy: Never
          # On SIGTERM the run finishes its calls in flight, each within http.timeout_seconds, and reports.
          terminationGracePeriodSeconds: 90
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: soda-collibra-integration
              image: soda-collibra-sync
              args: ["--verbose"]
              envFrom:
                - secretRef:
                    name: soda-collibra-integration-envs
              # The request covers 10,000 checks and the limit 100,000: see docs/performance.md.
              resources:
                requests:
                  cpu: 250m
                  memory: 256Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: config
                  mountPath: /app/config.yaml
                  subPath: config.yaml
                  readOnly: true
                - name: tmp
                  mountPath: /tmp
          volumes:
            - name: config
              configMap:
                name: soda-collibra-integration-config
            - name: tmp
              emptyDir:
                sizeLimit: 512Mi
