apiVersion: apps/v1
kind: Deployment
metadata:
  name: soda-collibra-integration
  labels:
    app.kubernetes.io/name: soda-collibra-integration
spec:
  # A second pod, even during a rollout, would write and notify twice. On another node, it could not mount the history.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: soda-collibra-integration
  template:
    metadata:
      labels:
        app.kubernetes.io/name: soda-collibra-integration
    spec:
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
          args: ["--watch=60s", "--heartbeat-file=/tmp/heartbeat", "--verbose"]
          # The loop touches the file while it waits and between requests, so only a hung process fails this.
          livenessProbe:
            exec:
              command: ["sh", "-c", "find /tmp/heartbeat -mmin -15 | grep -q ."]
            initialDelaySeconds: 60
            periodSeconds: 60
            timeoutSeconds: 10
          envFrom:
            - secretRef:
                name: soda-collibra-integration-envs
          # The memory request is sized for 10,000 checks and the limit for 100,000. See docs/performance.md.
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              memory: 2Gi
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
