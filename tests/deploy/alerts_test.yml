# For `promtool test rules`. In each case the node `ill` raises the alert, and the node `well` does not.
rule_files: [../../deploy/alerts.yml]
tests:
  - name: a node that stays down for a minute, and not one that restarts
    interval: 1m
    input_series:
      - {series: 'up{job="bryony",instance="ill"}', values: 1 0x20}
      - {series: 'up{job="bryony",instance="well"}', values: 1 0 1x20}
    alert_rule_test:
      - alertname: BryonyDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: page}
            exp_annotations: {summary: A node does not answer.}

  - name: a database that stays away, and not a quick failover
    interval: 1m
    input_series:
      - {series: 'bryony_database_up{job="bryony",instance="ill"}', values: 1 0x20}
      - {series: 'bryony_database_up{job="bryony",instance="well"}', values: 1 1 1 1 1 0 1x20}
    alert_rule_test:
      - alertname: BryonyDatabaseDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: page}
            exp_annotations: {summary: A node cannot reach its database or a Citus worker.}

  - name: a stopped house, at once
    interval: 1m
    input_series:
      - {series: 'bryony_houses_stopped{job="bryony",instance="ill"}', values: 0 1}
      - {series: 'bryony_houses_stopped{job="bryony",instance="well"}', values: 0 0}
    alert_rule_test:
      - alertname: BryonyHouseStopped
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: page}
            exp_annotations: {summary: A house has stopped because its log was changed or cut back.}

  - name: a clock that stays ahead, and not a jump that is followed after five minutes
    interval: 1m
    input_series:
      - {series: 'bryony_clock_ahead_seconds{job="bryony",instance="ill"}', values: 0 31536000x20}
      - {series: 'bryony_clock_ahead_seconds{job="bryony",instance="well"}', values: 0x8 3600x5 0x10}
    alert_rule_test:
      - alertname: BryonyClockJumped
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: page}
            exp_annotations: {summary: A node's clock has jumped forward and is not being followed.}

  - name: one failed command
    interval: 1m
    input_series:
      - {series: 'bryony_commands_total{job="bryony",instance="ill",outcome="failed"}', values: 0 0 1x10}
      - {series: 'bryony_commands_total{job="bryony",instance="well",outcome="failed"}', values: 0x12}
    alert_rule_test:
      - alertname: BryonyCommandsFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: page, outcome: failed}
            exp_annotations: {summary: A command met a fault in the service.}

  - name: 5 errors in 100, and not 5 in 1,000
    interval: 1m
    input_series:
      - {series: 'bryony_request_seconds_count{job="bryony",instance="ill",status="200"}', values: 0+95x20}
      - {series: 'bryony_request_seconds_count{job="bryony",instance="well",status="200"}', values: 0+995x20}
      - {series: 'bryony_request_seconds_count{job="bryony",instance="ill",status="503"}', values: 0+5x20}
      - {series: 'bryony_request_seconds_count{job="bryony",instance="well",status="503"}', values: 0+5x20}
    alert_rule_test:
      - alertname: BryonyServerErrors
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: page}
            exp_annotations: {summary: More than 1% of requests are answered with a 5xx status.}

  - name: 5 slow commits in 100, and not 5 in 1,000
    interval: 1m
    input_series:
      - {series: 'bryony_commit_seconds_bucket{job="bryony",instance="ill",le="0.25"}', values: 0+95x20}
      - {series: 'bryony_commit_seconds_bucket{job="bryony",instance="well",le="0.25"}', values: 0+995x20}
      - {series: 'bryony_commit_seconds_bucket{job="bryony",instance="ill",le="0.5"}', values: 0+100x20}
      - {series: 'bryony_commit_seconds_bucket{job="bryony",instance="well",le="0.5"}', values: 0+1000x20}
      - {series: 'bryony_commit_seconds_bucket{job="bryony",instance="ill",le="+Inf"}', values: 0+100x20}
      - {series: 'bryony_commit_seconds_bucket{job="bryony",instance="well",le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - alertname: BryonyCommitsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: ticket}
            exp_annotations: {summary: More than 1% of commits take over 250 ms.}

  - name: a queue that stays long, and not a burst
    interval: 1m
    input_series:
      - {series: 'bryony_queue_length{job="bryony",instance="ill"}', values: 2000x10}
      - {series: 'bryony_queue_length{job="bryony",instance="well"}', values: 0 0 0 0 0 9000}
    alert_rule_test:
      - alertname: BryonyQueueLong
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: ticket}
            exp_annotations: {summary: Requests arrive faster than they are committed.}

  - name: reports that stay behind, and not the lag of a busy night
    interval: 1m
    input_series:
      - {series: 'bryony_projection_lag_events{job="bryony",instance="ill"}', values: 200000x20}
      - {series: 'bryony_projection_lag_events{job="bryony",instance="well"}', values: 20000x20}
    alert_rule_test:
      - alertname: BryonyReportsBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: ticket}
            exp_annotations: {summary: Reports are far behind the log.}

  - name: a backup owed for half an hour, and not one being written
    interval: 1m
    input_series:
      - {series: 'bryony_backups_owed{job="bryony",instance="ill"}', values: 1x40}
      - {series: 'bryony_backups_owed{job="bryony",instance="well"}', values: 0x25 1x15}
    alert_rule_test:
      - alertname: BryonyBackupOwed
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: ticket}
            exp_annotations: {summary: A closed day has no backup.}

  - name: 9 files in 10, and not half
    interval: 1m
    input_series:
      - {series: 'process_open_fds{job="bryony",instance="ill"}', values: 900x10}
      - {series: 'process_open_fds{job="bryony",instance="well"}', values: 500x10}
      - {series: 'process_max_fds{job="bryony",instance="ill"}', values: 1000x10}
      - {series: 'process_max_fds{job="bryony",instance="well"}', values: 1000x10}
    alert_rule_test:
      - alertname: BryonyFilesRunningOut
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: bryony, instance: ill, severity: ticket}
            exp_annotations: {summary: Streams and connections have used 80% of a node's open files.}
