# Run with: promtool test rules monitoring/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: A daemon that stays away is reported, and a restart or another job is not
    interval: 1m
    input_series:
      - {series: 'up{job="dedupd",instance="a"}', values: 0x10}
      - {series: 'up{job="dedupd",instance="b"}', values: 1 1 0 1x7}
      - {series: 'up{job="other",instance="c"}', values: 0x10}
    alert_rule_test:
      - {alertname: DedupdDown, eval_time: 1m, exp_alerts: []}
      - alertname: DedupdDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: dedupd, instance: a}
            exp_annotations: {summary: "dedupd on a does not answer"}

  - name: A full filter is reported
    interval: 1m
    input_series:
      - {series: 'dedupd_full{filter="a"}', values: 1x10}
      - {series: 'dedupd_full{filter="b"}', values: 0x10}
    alert_rule_test:
      - {alertname: DedupdFilterFull, eval_time: 0m, exp_alerts: []}
      - alertname: DedupdFilterFull
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, filter: a}
            exp_annotations: {summary: "Filter a is full, and records no fresh keys"}

  - name: Failing storage is reported
    interval: 1m
    input_series:
      - {series: 'dedupd_storage_failing{filter="a"}', values: 1x10}
      - {series: 'dedupd_storage_failing{filter="b"}', values: 0x10}
    alert_rule_test:
      - {alertname: DedupdStorageFailing, eval_time: 0m, exp_alerts: []}
      - alertname: DedupdStorageFailing
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, filter: a}
            exp_annotations: {summary: "Filter a cannot use its state folder"}

  - name: A saturated filter is reported, and one at its ceiling is not
    interval: 1m
    input_series:
      - {series: 'dedupd_estimated_error_rate{filter="a"}', values: 0.01x10}
      - {series: 'dedupd_error_rate_ceiling{filter="a"}', values: 0.001x10}
      - {series: 'dedupd_estimated_error_rate{filter="b"}', values: 0.0011x10}
      - {series: 'dedupd_error_rate_ceiling{filter="b"}', values: 0.001x10}
    alert_rule_test:
      - {alertname: DedupdErrorRateAboveCeiling, eval_time: 4m, exp_alerts: []}
      - alertname: DedupdErrorRateAboveCeiling
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, filter: a}
            exp_annotations: {summary: "Filter a calls too many fresh keys seen"}

  - name: A destination that stays away is reported, and one that comes back is not
    interval: 1m
    input_series:
      - {series: 'dedupd_destination_up{destination="a:1"}', values: 0x10}
      - {series: 'dedupd_destination_up{destination="b:1"}', values: 0 0 0 1x7}
    alert_rule_test:
      - {alertname: DedupdDestinationAway, eval_time: 4m, exp_alerts: []}
      - alertname: DedupdDestinationAway
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, destination: "a:1"}
            exp_annotations: {summary: "Events cannot be delivered to a:1"}

  - name: Saves that keep failing are reported, and one that fails once is not
    interval: 1m
    input_series:
      - {series: 'dedupd_failed_saves{filter="a"}', values: 1+12x10}
      - {series: 'dedupd_failed_saves{filter="b"}', values: 1 0x9}
    alert_rule_test:
      - {alertname: DedupdSavesFailing, eval_time: 9m, exp_alerts: []}
      - alertname: DedupdSavesFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, filter: a}
            exp_annotations: {summary: "Filter a cannot be saved"}

  - name: A slow disk is reported, and the usual second of lag is not
    interval: 1m
    input_series:
      - {series: 'dedupd_journal_lag_seconds{filter="a"}', values: 8x10}
      - {series: 'dedupd_journal_lag_seconds{filter="b"}', values: 0.9x10}
    alert_rule_test:
      - {alertname: DedupdJournalLagging, eval_time: 4m, exp_alerts: []}
      - alertname: DedupdJournalLagging
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, filter: a}
            exp_annotations: {summary: "Keys of filter a wait over 5 seconds to reach the disk"}

  - name: The memory of one daemon's filters is added up
    interval: 1m
    input_series:
      - {series: 'dedupd_memory_bytes{instance="a",filter="x"}', values: 45x20}
      - {series: 'dedupd_memory_bytes{instance="a",filter="y"}', values: 45x20}
      - {series: 'dedupd_max_memory_bytes{instance="a"}', values: 100x20}
      - {series: 'dedupd_memory_bytes{instance="b",filter="x"}', values: 70x20}
      - {series: 'dedupd_max_memory_bytes{instance="b"}', values: 100x20}
    alert_rule_test:
      - {alertname: DedupdMemoryNearLimit, eval_time: 14m, exp_alerts: []}
      - alertname: DedupdMemoryNearLimit
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The filters on a take over 80% of max_memory"}

  - name: A filter that judges nothing is reported, and a few bad lines among checks are not
    interval: 1m
    input_series:
      - {series: 'dedupd_errors_total{filter="a",code="key"}', values: 0+100x20}
      - {series: 'dedupd_verdicts_total{filter="a",verdict="new"}', values: 0x20}
      - {series: 'dedupd_checks_total{filter="a"}', values: 0x20}
      - {series: 'dedupd_errors_total{filter="b",code="json"}', values: 0+1x20}
      - {series: 'dedupd_errors_total{filter="b",code="command"}', values: 0+100x20}
      - {series: 'dedupd_verdicts_total{filter="b",verdict="new"}', values: 0x20}
      - {series: 'dedupd_checks_total{filter="b"}', values: 0+100x20}
    alert_rule_test:
      - {alertname: DedupdEventsUnjudged, eval_time: 14m, exp_alerts: []}
      - alertname: DedupdEventsUnjudged
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, filter: a}
            exp_annotations: {summary: "Filter a cannot judge over 5% of its events"}

  - name: A key that makes all events alike is reported, and a mirrored or idle feed is not
    interval: 1m
    input_series:
      - {series: 'dedupd_verdicts_total{filter="a",verdict="seen"}', values: 0+1000x40}
      - {series: 'dedupd_verdicts_total{filter="a",verdict="new"}', values: 0+1x40}
      - {series: 'dedupd_verdicts_total{filter="b",verdict="seen"}', values: 0+1000x40}
      - {series: 'dedupd_verdicts_total{filter="b",verdict="new"}', values: 0+1000x40}
      - {series: 'dedupd_verdicts_total{filter="c",verdict="seen"}', values: 7x40}
    alert_rule_test:
      - {alertname: DedupdNearlyAllSeen, eval_time: 29m, exp_alerts: []}
      - alertname: DedupdNearlyAllSeen
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, filter: a}
            exp_annotations: {summary: "Filter a calls over 99% of its events repeats"}

  - name: Running short of connections is reported
    interval: 1m
    input_series:
      - {series: 'dedupd_connections{instance="a"}', values: 95x10}
      - {series: 'dedupd_max_connections{instance="a"}', values: 100x10}
      - {series: 'dedupd_connections{instance="b"}', values: 50x10}
      - {series: 'dedupd_max_connections{instance="b"}', values: 100x10}
    alert_rule_test:
      - {alertname: DedupdConnectionsNearLimit, eval_time: 4m, exp_alerts: []}
      - alertname: DedupdConnectionsNearLimit
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "dedupd on a has over 90% of max_connections open"}
