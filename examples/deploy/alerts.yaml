# Prometheus alert rules, for a scrape job named "hapax". If the server has tokens, the job needs one that is good for
# all names, in `authorization: { credentials_file: ... }`.
groups:
  - name: hapax
    rules:
      - alert: HapaxDown
        expr: up{job="hapax"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: HapaxDegraded
        expr: hapax_degraded == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.generator }} cannot reserve, and issues what it has in hand. Run hapax doctor."

      - alert: HapaxRunningDry
        expr: hapax_degraded == 1 and hapax_ids_in_hand <= 600 * rate(hapax_ids_issued_total[5m])
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.generator }} cannot reserve, and has under ten minutes of IDs in hand."

      - alert: HapaxRequestsFailing
        expr: >-
          sum by (job, instance, code) (rate(hapax_request_errors_total{
            code=~"STORE_.*|NO_FREE_WORKER|RESERVATION_SPENT|TIME_LAG|EXHAUSTED|INTERNAL"
          }[5m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Requests fail with {{ $labels.code }}."

      # A series of hapax_events_total begins at its first event, which increase() alone would miss.
      - alert: HapaxStoreRewound
        expr: >-
          increase(hapax_events_total{type="store-rewound"}[1h]) > 0
          or (hapax_events_total{type="store-rewound"} > 0 unless hapax_events_total offset 1h)
        labels: { severity: critical }
        annotations:
          summary: "A store lost writes. With a witness, run hapax witness sync; without one, hapax recover."

      - alert: HapaxStoreDown
        expr: hapax_store_up == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.role }} does not answer {{ $labels.instance }}, so nothing new is reserved."

      - alert: HapaxStoreChanged
        expr: hapax_store_changed == 1
        labels: { severity: critical }
        annotations:
          summary: "Counts have stopped, since the store may have lost writes. Run hapax doctor."

      - alert: HapaxWitnessAtRisk
        expr: hapax_witness_at_risk == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The store and its witness cannot make up for each other. Run hapax doctor."

      - alert: HapaxClockSkew
        expr: >-
          increase(hapax_events_total{type="clock-skew"}[1h]) > 0
          or (hapax_events_total{type="clock-skew"} > 0 unless hapax_events_total offset 1h)
        labels: { severity: warning }
        annotations:
          summary: "The clocks of {{ $labels.instance }} and the store disagree."

      - alert: HapaxStoreAtRisk
        expr: hapax_store_findings > 0
        labels: { severity: warning }
        annotations:
          summary: "A setting of the store could lose a write. Run hapax doctor."

      - alert: HapaxSequenceRunningOut
        expr: predict_linear(min by (job, generator) (hapax_room_left)[1d:10m], 30 * 86400) <= 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "At this rate, {{ $labels.generator }} reaches its max within 30 days."

      - alert: HapaxLayoutRunningOut
        expr: min by (job, generator) (hapax_layout_end_timestamp_seconds) - time() < 365 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The layout of {{ $labels.generator }} ends within a year."
