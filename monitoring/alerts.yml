# Prometheus alert rules for dedupd. operations.md says what to do about each.
groups:
  - name: dedupd
    rules:
      # The one rule that depends on the name of the scrape job.
      - alert: DedupdDown
        expr: up{job="dedupd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "dedupd on {{ $labels.instance }} does not answer"

      - alert: DedupdFilterFull
        expr: dedupd_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Filter {{ $labels.filter }} is full, and records no fresh keys"

      - alert: DedupdStorageFailing
        expr: dedupd_storage_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Filter {{ $labels.filter }} cannot use its state folder"

      # Both are estimates, and they meet when a classic array is exactly full.
      - alert: DedupdErrorRateAboveCeiling
        expr: dedupd_estimated_error_rate > 1.5 * dedupd_error_rate_ceiling
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Filter {{ $labels.filter }} calls too many fresh keys seen"

      - alert: DedupdDestinationAway
        expr: dedupd_destination_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Events cannot be delivered to {{ $labels.destination }}"

      - alert: DedupdSavesFailing
        expr: dedupd_failed_saves > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Filter {{ $labels.filter }} cannot be saved"

      - alert: DedupdJournalLagging
        expr: dedupd_journal_lag_seconds > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Keys of filter {{ $labels.filter }} wait over 5 seconds to reach the disk"

      - alert: DedupdMemoryNearLimit
        expr: sum without (filter) (dedupd_memory_bytes) > 0.8 * dedupd_max_memory_bytes
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The filters on {{ $labels.instance }} take over 80% of max_memory"

      # The other codes have alerts of their own, or are about commands.
      - alert: DedupdEventsUnjudged
        expr: >
          sum without (code) (rate(dedupd_errors_total{code=~"json|key|length|depth"}[5m]))
          > 0.05 * (sum without (code) (rate(dedupd_errors_total{code=~"json|key|length|depth"}[5m]))
                    + sum without (verdict) (rate(dedupd_verdicts_total[5m]))
                    + rate(dedupd_checks_total[5m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Filter {{ $labels.filter }} cannot judge over 5% of its events"

      - alert: DedupdNearlyAllSeen
        expr: >
          sum without (verdict) (rate(dedupd_verdicts_total{verdict="seen"}[5m]))
          > 0.99 * sum without (verdict) (rate(dedupd_verdicts_total[5m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Filter {{ $labels.filter }} calls over 99% of its events repeats"

      - alert: DedupdConnectionsNearLimit
        expr: dedupd_connections > 0.9 * dedupd_max_connections
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "dedupd on {{ $labels.instance }} has over 90% of max_connections open"
