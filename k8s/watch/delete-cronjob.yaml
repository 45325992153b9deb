$patch: delete
apiVersion: batch/v1
kind: CronJob
metadata:
  name: soda-collibra-integration
