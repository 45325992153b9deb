# Holds the history's SQLite file. Deleting this claim deletes the history. See docs/history.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: soda-collibra-integration-history
  labels:
    app.kubernetes.io/name: soda-collibra-integration
spec:
  # SQLite's locks are unreliable on a network file system, so only one node at a time may mount the volume.
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
