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
      # Retry only once: exit code 1 may mean a wrong password, and repeated attempts lock the account.
      backoffLimit: 1
      podFailurePolicy:
        rules:
          # An immediate retry does not fix an invalid config (2), or a finished run that needs a person (3).
          - action: FailJob
            onExitCodes:
              operator: In
              values: [2, 3]
          # A disruption such as a node drain does not count towards backoffLimit.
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
          # On SIGTERM the run abandons its reads, waits briefly for its in-flight writes, and reports.
          terminationGracePeriodSeconds: 90
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            # A new volume belongs to root, and this lets the image's user write to it.
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: soda-collibra-integration
              image: soda-collibra-sync
              args: ["--verbose"]
              envFrom:
                - secretRef:
                    name: soda-collibra-integration-envs
              # The memory request is sized for 10,000 checks and the limit for 100,000. See docs/performance.md.
              resources:
                requests:
                  cpu: 250m
                  memory: 256Mi
                limits:
                  memory: 1536Mi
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
                - name: history
                  mountPath: /var/lib/soda-collibra-sync
          volumes:
            - name: config
              configMap:
                name: soda-collibra-integration-config
            - name: tmp
              emptyDir:
                sizeLimit: 512Mi
            - name: history
              persistentVolumeClaim:
                claimName: soda-collibra-integration-history
