# Prometheus rules for nodes scraped under the job `bryony`. docs/operator/monitoring.md says what to do about each.
groups:
  - name: bryony
    rules:
      - alert: BryonyDown
        expr: up{job="bryony"} == 0 or absent(up{job="bryony"})
        for: 1m
        labels: {severity: page}
        annotations: {summary: A node does not answer.}

      - alert: BryonyDatabaseDown
        expr: bryony_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: A node cannot reach its database or a Citus worker.}

      - alert: BryonyHouseStopped
        expr: bryony_houses_stopped > 0
        labels: {severity: page}
        annotations: {summary: A house has stopped because its log was changed or cut back.}

      - alert: BryonyClockJumped
        expr: bryony_clock_ahead_seconds > 0
        for: 10m
        labels: {severity: page}
        annotations: {summary: A node's clock has jumped forward and is not being followed.}

      - alert: BryonyCommandsFailing
        expr: increase(bryony_commands_total{outcome="failed"}[10m]) > 0
        labels: {severity: page}
        annotations: {summary: A command met a fault in the service.}

      - alert: BryonyServerErrors
        expr: >-
          sum by (job, instance) (rate(bryony_request_seconds_count{status=~"5.."}[5m]))
          / sum by (job, instance) (rate(bryony_request_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: More than 1% of requests are answered with a 5xx status.}

      - alert: BryonyCommitsSlow
        expr: histogram_quantile(0.99, rate(bryony_commit_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: More than 1% of commits take over 250 ms.}

      - alert: BryonyQueueLong
        expr: bryony_queue_length > 1000
        for: 2m
        labels: {severity: ticket}
        annotations: {summary: Requests arrive faster than they are committed.}

      - alert: BryonyReportsBehind
        expr: bryony_projection_lag_events > 100000
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: Reports are far behind the log.}

      - alert: BryonyBackupOwed
        expr: bryony_backups_owed > 0
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: A closed day has no backup.}

      - alert: BryonyFilesRunningOut
        expr: process_open_fds{job="bryony"} / process_max_fds > 0.8
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: Streams and connections have used 80% of a node's open files.}
