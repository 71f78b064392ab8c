# Alert rules for Prometheus. Name this file under rule_files, and fit the thresholds to your pipeline.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        # Change the job to that of your scrape configuration.
        expr: up{job="millrace"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Millrace at {{ $labels.instance }} does not answer.

      - alert: MillraceNoActiveInstance
        expr: max by (pipeline) (millrace_active) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Every instance of {{ $labels.pipeline }} waits as a standby.

      - alert: MillraceLeaseUnreachable
        expr: millrace_lease_unreachable == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the lease of {{ $labels.pipeline }}."

      - alert: MillraceSourceStopped
        expr: millrace_source_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Source {{ $labels.source }} of {{ $labels.pipeline }} has stopped. /healthz says why.

      - alert: MillraceLaneStopped
        expr: millrace_lane_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Lane {{ $labels.lane }} of sink {{ $labels.sink }} has stopped. /healthz says why.

      - alert: MillraceBehind
        expr: millrace_lane_lag_seconds > 30 and millrace_lane_catch_up_seconds > 300
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Lane {{ $labels.lane }} of sink {{ $labels.sink }} is {{ $value | humanizeDuration }} behind, and will not catch up soon.

      - alert: MillraceSlowSink
        expr: histogram_quantile(0.99, rate(millrace_lane_latency_seconds_bucket{stage="sink"}[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One change in a hundred waits {{ $value | humanizeDuration }} for sink {{ $labels.sink }}.

      - alert: MillraceJournalFilling
        expr: predict_linear(millrace_journal_room_bytes[15m], 3600) < 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The journal of {{ $labels.source }} may be full within an hour.

      - alert: MillraceDeadLetters
        expr: millrace_lane_dead_letters > 0 or millrace_reconciliation_dead_letters > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.pipeline }} has {{ $value }} dead letters. See millrace dead-letters."

      - alert: MillraceMirrorsInDoubt
        expr: millrace_resyncs{state=~"failed|needs_audit"} > 0 or millrace_resyncs_held_up > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Mirrors of {{ $labels.pipeline }} may differ from their tables. millrace status has the remedy.

      - alert: MillraceRulesFailing
        expr: increase(millrace_rules_errors_total[10m]) > 0 or millrace_rules_suspended > 0
        labels: { severity: warning }
        annotations:
          summary: Rules of {{ $labels.pipeline }} fail or are suspended. millrace status names them.

      - alert: MillraceReloadRefused
        expr: millrace_reload_refused == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.pipeline }} refused its new rules, and runs the old ones."

      - alert: MillraceReconciliationStuck
        expr: millrace_reconciliation_paused == 1 or millrace_reconciliation_stalled_sources > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Reconciliation {{ $labels.reconciliation }} cannot raise alerts.
