# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  # An hour and more of health, and then everything goes wrong.
  - interval: 1m
    input_series:
      - {series: 'up{job="berth", instance="a"}', values: 1x70 0x70}
      - {series: 'berth_database_up{instance="b"}', values: 1x70 0x70}
      - {series: berth_steps_longest_wait_seconds, values: 1x70 0+60x70}
      - {series: berth_steps_failing, values: 0x30 1x3 0x35 1x70}
      - {series: berth_mail_unsent, values: 0x30 3x3 0x35 1x70}
      - {series: 'berth_step_lateness_seconds_bucket{duty="booking", le="1"}', values: 0+10x70 700x70}
      - {series: 'berth_step_lateness_seconds_bucket{duty="booking", le="15"}', values: 0+10x141}
      - {series: 'berth_step_lateness_seconds_bucket{duty="booking", le="+Inf"}', values: 0+10x141}
      - {series: 'berth_lock_wait_seconds_bucket{le="0.1"}', values: 0+10x70 700x70}
      - {series: 'berth_lock_wait_seconds_bucket{le="10"}', values: 0+10x141}
      - {series: 'berth_lock_wait_seconds_bucket{le="+Inf"}', values: 0+10x141}
      - {series: 'berth_requests_total{status="200"}', values: 0+100x141}
      - {series: 'berth_requests_total{status="500"}', values: 0x70 0+5x70}
      - {series: 'berth_site_silent{site="north"}', values: 0x70 1x70}
      - {series: 'berth_hosts_down{site="north"}', values: 0x70 2x70}
      - {series: 'berth_breaches{contract="old"}', values: 4x141}
      - {series: 'berth_breaches{contract="new"}', values: 0x100 1x40}
      - {series: berth_refusals_total, values: 0+1x70 70+5x70}
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[70m])
        eval_time: 70m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 140m
        exp_samples:
          - {labels: '{alertname="BerthDown"}', value: 1}
          - {labels: '{alertname="BerthDatabaseDown"}', value: 1}
          - {labels: '{alertname="BerthStepsWaiting"}', value: 1}
          - {labels: '{alertname="BerthStepsLate"}', value: 1}
          - {labels: '{alertname="BerthStepsFailing"}', value: 1}
          - {labels: '{alertname="BerthLockContended"}', value: 1}
          - {labels: '{alertname="BerthRequestsFailing"}', value: 1}
          - {labels: '{alertname="BerthSiteSilent"}', value: 1}
          - {labels: '{alertname="BerthHostsDown"}', value: 1}
          - {labels: '{alertname="BerthMailWaiting"}', value: 1}
          - {labels: '{alertname="BerthGuaranteeBreached"}', value: 1}
          - {labels: '{alertname="BerthManyRefusals"}', value: 1}
