# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy server raises nothing, whatever its callers get wrong
    interval: 1m
    input_series:
      - {series: 'up{job="covey", instance="a"}', values: 1x60}
      - {series: 'covey_workers{job="covey", instance="a"}', values: 1x60}
      - {series: 'covey_worker_restarts_total{job="covey", instance="a"}', values: 0x50 1x9}
      - {series: 'covey_requests_total{job="covey", code="OK"}', values: 0+1000x60}
      - {series: 'covey_requests_total{job="covey", code="INVALID_ARGUMENT"}', values: 0+500x60}
      - {series: 'covey_requests_total{job="covey", code="UNAVAILABLE"}', values: 0+5x60}
      - {series: 'covey_requests_total{job="covey", code="RESOURCE_EXHAUSTED"}', values: 0+5x60}
      - {series: 'covey_abandoned_requests_total{job="covey"}', values: 0+5x60}
      - {series: 'covey_ids_total{job="covey", index="news"}', values: 0+1000x60}
      - {series: 'covey_unknown_ids_total{job="covey", index="news"}', values: 0+40x60}
      - {series: 'covey_ids_total{job="covey", index="idle"}', values: 0x60}
      - {series: 'covey_unknown_ids_total{job="covey", index="idle"}', values: 0x60}
      - {series: 'covey_index_age_seconds{job="covey", index="news"}', values: 500000+60x60}
      - {series: 'covey_index_available{job="covey", index="news"}', values: 1x60}
      - {series: 'covey_index_reloads_total{job="covey", index="news", result="loaded"}', values: 0x30 1x29}
      - {series: 'covey_index_reloads_total{job="covey", index="news", result="refused"}', values: 0x60}
      - {series: 'covey_request_duration_seconds_bucket{job="covey", rpc="ClusterSubset", code="OK", le="0.01"}', values: 0+995x60}
      - {series: 'covey_request_duration_seconds_bucket{job="covey", rpc="ClusterSubset", code="OK", le="+Inf"}', values: 0+1000x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: one replica is lost, then the other is left without workers
    interval: 1m
    input_series:
      - {series: 'up{job="covey", instance="a"}', values: 0x30}
      - {series: 'up{job="covey", instance="b"}', values: 1x30}
      - {series: 'covey_workers{job="covey", instance="b"}', values: 1x20 0x9}
      - {series: 'covey_worker_restarts_total{job="covey", instance="b"}', values: 0x20 1+1x9}
    alert_rule_test:
      - {alertname: CoveyDown, eval_time: 20m, exp_alerts: []}
      - alertname: CoveyReplicaDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: covey, instance: a}
            exp_annotations: {summary: a is not serving.}
      - alertname: CoveyDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica is serving.}
      - alertname: CoveyWorkersDying
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: covey, instance: b}
            exp_annotations: {summary: Workers of b keep dying.}

  - name: calls fail, are refused and are slow
    interval: 1m
    input_series:
      - {series: 'covey_requests_total{job="covey", code="OK"}', values: 0+600x30}
      - {series: 'covey_requests_total{job="covey", code="INTERNAL"}', values: 0+75x30}
      - {series: 'covey_requests_total{job="covey", code="RESOURCE_EXHAUSTED"}', values: 0+75x30}
      - {series: 'covey_abandoned_requests_total{job="covey"}', values: 0+150x30}
      - {series: 'covey_request_duration_seconds_bucket{job="covey", rpc="ClusterSubset", code="OK", le="0.25"}', values: 0+300x30}
      - {series: 'covey_request_duration_seconds_bucket{job="covey", rpc="ClusterSubset", code="OK", le="+Inf"}', values: 0+600x30}
    alert_rule_test:
      - alertname: CoveyCallsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 10% of calls fail.}
      - alertname: CoveyOverloaded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 25% of calls are refused or expire in the queue.}
      - alertname: CoveySlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The p99 of ClusterSubset is 250ms.}

  - name: one of two indexes is stale
    interval: 1m
    input_series:
      - {series: 'covey_ids_total{job="covey", index="news"}', values: 0+100x30}
      - {series: 'covey_unknown_ids_total{job="covey", index="news"}', values: 0+20x30}
      - {series: 'covey_index_age_seconds{job="covey", index="news"}', values: 700000+60x30}
      - {series: 'covey_ids_total{job="covey", index="wiki"}', values: 0+9000x30}
      - {series: 'covey_unknown_ids_total{job="covey", index="wiki"}', values: 0x30}
      - {series: 'covey_index_age_seconds{job="covey", index="wiki"}', values: 0+60x30}
    alert_rule_test:
      - alertname: CoveyUnknownIds
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, index: news}
            exp_annotations: {summary: Index news lacks 20% of the requested ids.}
      - alertname: CoveyIndexOld
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, index: news}
            exp_annotations: {summary: Index news is over a week old.}

  - name: a new index reaches one replica whole, and the others not
    interval: 1m
    input_series:
      - {series: 'covey_index_info{job="covey", instance="a", index="news", index_id="new"}', values: 1x40}
      - {series: 'covey_index_info{job="covey", instance="b", index="news", index_id="old"}', values: 1x40}
      - {series: 'covey_index_reloads_total{job="covey", instance="b", index="news", result="refused"}', values: 0 1x39}
      - {series: 'covey_index_available{job="covey", instance="c", index="news"}', values: 1 0x39}
    alert_rule_test:
      - alertname: CoveyIndexRefused
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: covey, instance: b, index: news, result: refused}
            exp_annotations: {summary: b refused a new file for index news.}
      - alertname: CoveyIndexUnavailable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: covey, instance: c, index: news}
            exp_annotations: {summary: Index news was overwritten in place on c.}
      - {alertname: CoveyIndexesDiffer, eval_time: 20m, exp_alerts: []}
      - alertname: CoveyIndexesDiffer
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, index: news}
            exp_annotations: {summary: Replicas serve 2 versions of index news.}
