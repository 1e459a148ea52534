# promtool test rules alerts.test.yaml
# Each case has series that must fire and series that must not, and lists every alert that fires.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a server that is down, but not one that restarts
    interval: 1m
    input_series:
      - { series: 'up{job="hapax", instance="a"}', values: 1 0 0 0 }
      - { series: 'up{job="hapax", instance="b"}', values: 1 1 1 0 }
      - { series: 'up{job="other", instance="c"}', values: 0 0 0 0 }
    promql_expr_test:
      - expr: &firing count by (alertname, instance, generator, code, role) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="HapaxDown", instance="a"}', value: 1 }

  - name: an outage warns, and pages only for a generator that will soon have nothing
    interval: 1m
    input_series:
      - { series: 'hapax_degraded{generator="busy"}', values: 1x5 }
      - { series: 'hapax_ids_in_hand{generator="busy"}', values: 10000-1000x5 }
      - { series: 'hapax_ids_issued_total{generator="busy"}', values: 0+1000x5 }
      - { series: 'hapax_degraded{generator="quiet"}', values: 1x5 }
      - { series: 'hapax_ids_in_hand{generator="quiet"}', values: 10000-10x5 }
      - { series: 'hapax_ids_issued_total{generator="quiet"}', values: 0+10x5 }
      - { series: 'hapax_degraded{generator="well"}', values: 0x5 }
      - { series: 'hapax_ids_in_hand{generator="well"}', values: 0x5 }
      - { series: 'hapax_ids_issued_total{generator="well"}', values: 0+1000x5 }
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="HapaxDegraded", generator="busy"}', value: 1 }
          - { labels: '{alertname="HapaxDegraded", generator="quiet"}', value: 1 }
          - { labels: '{alertname="HapaxRunningDry", generator="busy"}', value: 1 }

  - name: failures of the server, but not the mistakes of callers
    interval: 1m
    input_series:
      - { series: 'hapax_request_errors_total{instance="a", code="STORE_UNAVAILABLE"}', values: 0+5x10 }
      - { series: 'hapax_request_errors_total{instance="a", code="UNKNOWN_GENERATOR"}', values: 0+5x10 }
      - { series: 'hapax_request_errors_total{instance="b", code="STORE_UNAVAILABLE"}', values: 5x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="HapaxRequestsFailing", instance="a", code="STORE_UNAVAILABLE"}', value: 1 }

  - name: the first event and a later one, but not an old one
    interval: 1m
    input_series:
      - { series: 'hapax_events_total{instance="first", type="store-rewound"}', values: _x80 1x10 }
      - { series: 'hapax_events_total{instance="later", type="clock-skew"}', values: 1x80 2x10 }
      - { series: 'hapax_events_total{instance="old", type="store-rewound"}', values: 1x90 }
      - { series: 'hapax_events_total{instance="other", type="recovered"}', values: _x80 1x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="HapaxStoreRewound", instance="first"}', value: 1 }
          - { labels: '{alertname="HapaxClockSkew", instance="later"}', value: 1 }

  - name: a store that could lose a write
    interval: 1m
    input_series:
      - { series: 'hapax_store_findings{instance="a"}', values: 1x1 }
      - { series: 'hapax_store_findings{instance="b"}', values: 0x1 }
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - { labels: '{alertname="HapaxStoreAtRisk", instance="a"}', value: 1 }

  - name: a witness that is down, and a store that has changed
    interval: 1m
    input_series:
      - { series: 'hapax_store_up{instance="a", role="store"}', values: 1x3 }
      - { series: 'hapax_store_up{instance="a", role="witness"}', values: 0x3 }
      - { series: 'hapax_store_changed{instance="a"}', values: 0x3 }
      - { series: 'hapax_store_changed{instance="b"}', values: 1x3 }
      - { series: 'hapax_witness_at_risk{instance="a"}', values: 1x3 }
      - { series: 'hapax_witness_at_risk{instance="b"}', values: 0x3 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="HapaxStoreDown", instance="a", role="witness"}', value: 1 }
          - { labels: '{alertname="HapaxStoreChanged", instance="b"}', value: 1 }
          - { labels: '{alertname="HapaxWitnessAtRisk", instance="a"}', value: 1 }

  - name: a sequence and a layout near their ends
    interval: 1m
    input_series:
      - { series: 'hapax_room_left{generator="small"}', values: 1000000-100x120 }
      - { series: 'hapax_room_left{generator="large"}', values: 1000000000-100x120 }
      - { series: 'hapax_layout_end_timestamp_seconds{generator="old"}', values: 30000000x120 }
      - { series: 'hapax_layout_end_timestamp_seconds{generator="young"}', values: 40000000x120 }
    promql_expr_test:
      - expr: *firing
        eval_time: 2h
        exp_samples:
          - { labels: '{alertname="HapaxSequenceRunningOut", generator="small"}', value: 1 }
          - { labels: '{alertname="HapaxLayoutRunningOut", generator="old"}', value: 1 }
