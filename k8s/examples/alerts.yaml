# Prometheus rules for an hourly schedule. Keep only one group, because an alert fires if its metrics are absent.
groups:
  # Needs --metrics-pushgateway or --metrics-file.
  - name: soda-collibra-sync
    rules:
      - alert: SodaCollibraNoRecentSuccess
        expr: |
          time() - soda_collibra_last_success_timestamp_seconds{source="cloud"} > 3 * 3600
          or absent(soda_collibra_last_success_timestamp_seconds{source="cloud"})
        # Longer than the schedule's period, so that one run can refill a restarted Pushgateway.
        for: 90m
        labels:
          severity: warning
        annotations:
          summary: The Soda to Collibra sync has had no success lately.
      # Route this one through another channel than those under notify.
      - alert: SodaCollibraUndeliveredNotifications
        expr: soda_collibra_oldest_undelivered_notification_seconds{source="cloud"} > 1800
        labels:
          severity: warning
        annotations:
          summary: A message about a Soda check has waited for over 30 minutes. The sync's log gives the cause.
      # soda_collibra_checks_failing, which includes stale failures, and soda_collibra_checks_unlinked can be used in
      # the same way.
      - alert: SodaCollibraManyStaleChecks
        expr: |
          soda_collibra_checks_stale{source="cloud"}
          > 0.05 * max_over_time(soda_collibra_checks{source="cloud"}[1d])
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: Over 5% of the Soda checks have not run within results.stale_after_days. The HTML report lists them.

  # Needs only kube-state-metrics.
  - name: soda-collibra-cronjob
    rules:
      - alert: SodaCollibraCronJobNoRecentSuccess
        expr: |
          time() - kube_cronjob_status_last_successful_time{cronjob="soda-collibra-integration"} > 3 * 3600
          or absent(kube_cronjob_status_last_successful_time{cronjob="soda-collibra-integration"})
        for: 90m
        labels:
          severity: warning
        annotations:
          summary: The CronJob soda-collibra-integration has had no success lately.
