# Prometheus alert rules for `hotscope watch --listen`. docs/deploy.md describes each.
groups:
  - name: hotscope
    rules:
      - alert: JvmFaultCritical
        expr: (hotscope_finding_severity == 2) * on (job, instance, pid) group_left (main) hotscope_jvm_info
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.rule }} in {{ $labels.main }} (pid {{ $labels.pid }}) on {{ $labels.instance }}"
          description: "Run `hotscope diagnose` on the history folder there for the culprit and the cure."

      - alert: JvmFaultWarning
        expr: (hotscope_finding_severity == 1) * on (job, instance, pid) group_left (main) hotscope_jvm_info
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.rule }} in {{ $labels.main }} (pid {{ $labels.pid }}) on {{ $labels.instance }}"
          description: "Run `hotscope diagnose` on the history folder there for the culprit and the cure."

      # A fault can end, or end its JVM, between two scrapes.
      - alert: JvmFaultHasPassed
        expr: increase(hotscope_findings_begun_total[30m]) > 0 unless on (job, instance, rule) hotscope_finding
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.rule }} came and went on {{ $labels.instance }}"
          description: "Its snapshot is in the history folder there."

      # Peers are the JVMs of one job with the same main class or jar.
      - record: hotscope:activity:rate5m
        expr: |
          (
              label_replace(rate(hotscope_deopt_traps_total[5m]), "measure", "deoptimization traps", "", "")
            or
              label_replace(rate(hotscope_safepoint_seconds_total[5m]), "measure", "time at safepoints", "", "")
            or
              label_replace(rate(hotscope_cpu_seconds_total[5m]), "measure", "CPU use", "", "")
          ) * on (job, instance, pid) group_left (main) hotscope_jvm_info

      # The factor and the floors are those of `hotscope compare`.
      - alert: JvmDiffersFromPeers
        expr: |
          (
              hotscope:activity:rate5m{measure="deoptimization traps"} > 500
            or
              hotscope:activity:rate5m{measure="time at safepoints"} > 0.1
            or
              hotscope:activity:rate5m{measure="CPU use"} > 0.5
          ) > on (job, main, measure) group_left () (
              5 * quantile by (job, main, measure) (0.5, hotscope:activity:rate5m)
            and
              count by (job, main, measure) (hotscope:activity:rate5m) >= 3
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.main }} on {{ $labels.instance }} has over five times the {{ $labels.measure }} of its peers"
          description: "Run `hotscope compare` on its history and those of two peers."

      - alert: JvmGrowsSteadily
        expr: (hotscope_trend_growth_per_second > 0) * on (job, instance, pid) group_left (main) hotscope_jvm_info
        for: 6h
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.measure }} keeps growing in {{ $labels.main }} on {{ $labels.instance }}"
          description: "Run `hotscope diagnose` on the history folder there for a forecast."

      - alert: HotscopeCannotRead
        expr: hotscope_unreadable_jvms > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "hotscope cannot read {{ $value }} JVMs on {{ $labels.instance }}"
          description: "Its log gives the reason."

      - alert: HotscopeCannotWrite
        expr: increase(hotscope_history_write_failures_total[10m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "hotscope cannot write its history on {{ $labels.instance }}"
          description: "The disk is probably full. Metrics and the log go on."

      - alert: HotscopeStalled
        expr: time() - hotscope_last_update_timestamp_seconds > 600
        labels:
          severity: warning
        annotations:
          summary: "hotscope has taken no look for ten minutes on {{ $labels.instance }}"
          description: "Its metrics are stale."
