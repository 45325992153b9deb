# For a CronJob that ran Soda's script:
#   kubectl patch cronjob soda-collibra-integration --type merge --patch-file k8s/migration/cronjob-patch.yaml
# The patch does not refer to a container, so it works with any container name.
spec:
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # With Forbid, a job that hangs would block every later run.
      activeDeadlineSeconds: 1800
      backoffLimit: 1
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes:
              operator: In
              values: [2, 3]
          - action: Ignore
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
      template:
        spec:
          # OnFailure would restart the container after any exit code, and cannot be combined with podFailurePolicy.
          restartPolicy: Never
          terminationGracePeriodSeconds: 90
