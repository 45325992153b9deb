# For a CronJob that ran Soda's script:
#   kubectl patch cronjob soda-collibra-integration --type merge --patch-file k8s/migration/cronjob-patch.yaml
# It names no container, so it fits whatever yours is called.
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
          # OnFailure would restart the container after any exit code, and allows no podFailurePolicy.
          restartPolicy: Never
          terminationGracePeriodSeconds: 90
