# docs/runbook.md says what to do about each. Fit the thresholds to your traffic and build schedule.
groups:
  - name: covey-calls
    rules:
      - alert: CoveyDown
        expr: absent(covey_workers{job="covey"} > 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is serving.

      - alert: CoveyReplicaDown
        expr: up{job="covey"} == 0 or covey_workers{job="covey"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not serving."

      - alert: CoveyWorkersDying
        expr: increase(covey_worker_restarts_total{job="covey"}[15m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "Workers of {{ $labels.instance }} keep dying."

      # Callers' own mistakes, such as INVALID_ARGUMENT, do not count.
      - alert: CoveyCallsFailing
        expr: >-
          sum(rate(covey_requests_total{job="covey", code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
          / sum(rate(covey_requests_total{job="covey"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail."

      - alert: CoveyOverloaded
        expr: >-
          (sum(rate(covey_requests_total{job="covey", code="RESOURCE_EXHAUSTED"}[5m]))
          + sum(rate(covey_abandoned_requests_total{job="covey"}[5m])))
          / (sum(rate(covey_requests_total{job="covey"}[5m]))
          + sum(rate(covey_abandoned_requests_total{job="covey"}[5m]))) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls are refused or expire in the queue."

      - alert: CoveySlow
        expr: >-
          histogram_quantile(0.99, sum by (le)
          (rate(covey_request_duration_seconds_bucket{job="covey", rpc="ClusterSubset", code="OK"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 of ClusterSubset is {{ $value | humanizeDuration }}."

  - name: covey-indexes
    rules:
      - alert: CoveyUnknownIds
        expr: >-
          sum by (index) (rate(covey_unknown_ids_total{job="covey"}[15m]))
          / sum by (index) (rate(covey_ids_total{job="covey"}[15m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Index {{ $labels.index }} lacks {{ $value | humanizePercentage }} of the requested ids."

      - alert: CoveyIndexOld
        expr: max by (index) (covey_index_age_seconds{job="covey"}) > 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Index {{ $labels.index }} is over a week old."

      - alert: CoveyIndexRefused
        expr: increase(covey_index_reloads_total{job="covey", result="refused"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a new file for index {{ $labels.index }}."

      - alert: CoveyIndexUnavailable
        expr: covey_index_available{job="covey"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Index {{ $labels.index }} was overwritten in place on {{ $labels.instance }}."

      - alert: CoveyIndexesDiffer
        expr: count by (index) (count by (index, index_id) (covey_index_info{job="covey"})) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Replicas serve {{ $value }} versions of index {{ $labels.index }}."
