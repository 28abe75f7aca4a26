# Example alerts, for processes that are scraped as the job "berth". See docs/operators/operating.md.
# Every process reports the figures of the whole installation, so those are taken with max.
groups:
  - name: berth
    rules:
      - alert: BerthDown
        expr: up{job="berth"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: BerthDatabaseDown
        expr: berth_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database. Run berth doctor there."

      - alert: BerthStepsWaiting
        expr: max(berth_steps_longest_wait_seconds) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Bookings are not being started or ended. Check the workers and Redis."

      - alert: BerthStepsLate
        expr: histogram_quantile(0.95, sum by (le) (rate(berth_step_lateness_seconds_bucket{duty="booking"}[10m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Bookings' steps begin late. Add a worker."

      - alert: BerthStepsFailing
        expr: max(berth_steps_failing) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Steps keep failing. Operate → Steps says why."

      - alert: BerthLockContended
        expr: histogram_quantile(0.95, sum by (le) (rate(berth_lock_wait_seconds_bucket[10m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Writers wait for the calendar lock. Look at how long it is held, and at the database."

      - alert: BerthRequestsFailing
        expr: sum(rate(berth_requests_total{status=~"5.."}[10m])) / sum(rate(berth_requests_total[10m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests fail. The log has each, as: request failed."

      - alert: BerthSiteSilent
        expr: max by (site) (berth_site_silent) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.site }} does not answer. Its page says why."

      - alert: BerthHostsDown
        expr: max by (site) (berth_hosts_down) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Hosts are down at {{ $labels.site }}."

      - alert: BerthMailWaiting
        expr: max(berth_mail_unsent) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Mail is not being sent. Run berth doctor."

      - alert: BerthGuaranteeBreached
        expr: max by (contract) (berth_breaches) > max by (contract) (berth_breaches offset 1h)
        labels: {severity: warning}
        annotations:
          summary: "A booking under {{ $labels.contract }} broke a guarantee."

      - alert: BerthManyRefusals
        expr: sum(increase(berth_refusals_total[1h])) > 100
        labels: {severity: info}
        annotations:
          summary: "Many bookings do not fit."
