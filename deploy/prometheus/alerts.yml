# Alert rules for weir, scraped as the job "weir". docs/telemetry.md describes the metrics.
groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: up{job="weir"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: "The server is down, or refuses the scraper's password."

      - alert: WeirHalted
        expr: weir_halted == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Nothing can commit on {{ $labels.instance }}"
          description: "/readyz gives the cause, such as a full disk."

      - alert: WeirEpochStuck
        expr: weir_epoch_wait_seconds > 120
        labels:
          severity: critical
        annotations:
          summary: "An epoch has waited {{ $value | humanizeDuration }} to commit on {{ $labels.instance }}"
          description: "Every view stands still. The verdict in weir.views names the operator."

      - alert: WeirRelationSuspended
        expr: weir_suspended_relations > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} relations are suspended on {{ $labels.instance }}"
          description: "weir.views has the reason. ALTER ... RESUME runs one again."

      - alert: WeirPaused
        expr: weir_paused == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is paused"
          description: "Its topics may outrun their retention. RESUME starts it."

      - alert: WeirStale
        expr: weir_freshness_seconds > 60 unless on (instance) weir_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.schema }}.{{ $labels.relation }} is {{ $value | humanizeDuration }} behind"
          description: "EXPLAIN ANALYZE {{ $labels.kind | toUpper }} {{ $labels.schema }}.{{ $labels.relation }} says why."

      - alert: WeirSourceNotReading
        expr: weir_held_back{cause="source", kind=~"source|table"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.schema }}.{{ $labels.relation }} gets nothing from its topic"
          description: "weir.sources has the state and the last error."

      - alert: WeirHeldByPartition
        expr: weir_held_back{cause="partition", kind=~"materialized view|sink"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A partition holds back {{ $labels.schema }}.{{ $labels.relation }}"
          description: "It lags, or its silence keeps windows open. The verdict in weir.views names it."

      - alert: WeirSinkNotDelivering
        expr: weir_held_back{cause="destination"} == 1 and on (instance, schema, relation) increase(weir_sink_sent_changes_total[15m]) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.schema }}.{{ $labels.relation }} delivers nothing"
          description: "weir.sinks has the last error. The sink is suspended if its backlog reaches its limit."

      - alert: WeirDeadLetters
        expr: increase(weir_dead_letters_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.schema }}.{{ $labels.relation }} is refusing records"
          description: "weir.dead_letters has each with its reason."

      - alert: WeirSlowCommits
        expr: histogram_quantile(0.9, sum by (instance, le) (rate(weir_commit_seconds_bucket[10m]))) > 2.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Commits take {{ $value | humanizeDuration }} on {{ $labels.instance }}"
          description: "weir.epochs shows what each wrote. Look at the disk, and at spill."

      - alert: WeirBackupFailed
        expr: increase(weir_backup_failures_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A backup of {{ $labels.instance }} has failed"
          description: "weir.backups has the error."

      - alert: WeirBackupOld
        expr: weir_backup_age_seconds > 86400 or (weir_epoch unless on (instance) weir_backup_age_seconds)
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has no backup from the last day"
          description: "weir.database shows the schedule. Remove this rule for a server that needs no backups."
