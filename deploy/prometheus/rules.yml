# Several `serve` replicas report the same results, so those are combined with max, never with sum.
groups:
  - name: stance-recording
    rules:
      - record: outcome:stance_events:rate5m
        expr: max by (outcome) (rate(stance_events_total[5m]))
      - record: stance:rejected:ratio_rate5m
        expr: sum(outcome:stance_events:rate5m{outcome="rejected"}) / (sum(outcome:stance_events:rate5m) > 0)
      - record: topic:stance_consumer_lag_records:sum
        expr: sum by (topic) (max by (topic, partition) (stance_consumer_lag_records))

  # The detectors have already weighed the evidence, so these pass their alerts on at once.
  # While the store cannot be read, what was firing stays so: an outage is not the end of an episode.
  - name: stance-findings
    rules:
      - alert: CoordinatedCampaign
        expr: >-
          max by (id, kind) (stance_alert_active{kind="coordinated_campaign"}
          or ALERTS{alertname="CoordinatedCampaign"} and on () absent(stance_store_up == 1))
        labels: {severity: critical, audience: analysts}
        annotations:
          # The leader most attacked can change within an episode, so it is not among the labels.
          summary: &who >-
            {{ $labels.kind | reReplaceAll "_" " " | title }} against
            {{ with printf "stance_alert_active{id='%s'}" $labels.id | query }}{{ . | first | label "leader" }}{{ end }}
          description: Accounts acted together beyond chance. Coordination alone shows no deceit.
          evidence: &evidence "/alerts/{{ $labels.id }}"
      - alert: HostileSurge
        expr: >-
          max by (id, kind) (stance_alert_active{kind="hostile_surge"}
          or ALERTS{alertname="HostileSurge"} and on () absent(stance_store_up == 1))
        labels: {severity: warning, audience: analysts}
        annotations:
          summary: *who
          description: Far more against-quotes, and a higher share of them, than this leader's norm.
          evidence: *evidence
      - alert: PolarizationShift
        expr: >-
          max by (id, kind) (stance_alert_active{kind="polarization_shift"}
          or ALERTS{alertname="PolarizationShift"} and on () absent(stance_store_up == 1))
        labels: {severity: warning, audience: analysts}
        annotations:
          summary: Polarization has shifted
          description: The affective gap has moved beyond its usual range.
          evidence: *evidence

  # docs/operations.md says what to do about each.
  - name: stance-operations
    rules:
      - alert: StanceTargetDown
        expr: up{job=~"stance.*"} == 0
        for: 3m
        labels: {severity: critical, audience: operators}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
      # A role with no replica left has no target to be down. One process, with no `serve`, has no roles.
      - alert: StanceRoleAbsent
        expr: >-
          (absent(up{job="stance-events"}) or absent(up{job="stance-quotes"}) or absent(up{job="stance-analysis"}))
          and on () up{job="stance-serve"}
        for: 5m
        labels: {severity: critical, audience: operators}
        annotations:
          summary: "No worker is running for {{ $labels.job }}"
      - alert: StanceResultsAbsent
        expr: absent(stance_store_up)
        for: 5m
        labels: {severity: critical, audience: operators}
        annotations:
          summary: Nothing reports the results, so no finding can be raised
      - alert: StanceStoreDown
        expr: max(stance_store_up) == 0
        for: 2m
        labels: {severity: critical, audience: operators}
        annotations:
          summary: Redis is not answering
      - alert: StanceStoreNearlyFull
        expr: max(stance_store_memory_bytes / (stance_store_memory_limit_bytes > 0)) > 0.85
        for: 10m
        labels: {severity: warning, audience: operators}
        annotations:
          summary: "Redis has used {{ $value | humanizePercentage }} of its memory"
      - alert: StanceNoInput
        expr: sum(outcome:stance_events:rate5m) == 0
        for: 30m
        labels: {severity: warning, audience: operators}
        annotations:
          summary: No record has been read for half an hour
      - alert: StanceManyRejected
        expr: stance:rejected:ratio_rate5m > 0.05
        for: 15m
        labels: {severity: warning, audience: operators}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records are being rejected"
      - alert: StanceAnalysisStalled
        expr: >-
          time() - max(stance_last_pass_timestamp_seconds) > 900
          and sum(outcome:stance_events:rate5m{outcome="applied"}) > 0
        for: 10m
        labels: {severity: critical, audience: operators}
        annotations:
          summary: Events are coming in, but analysis publishes nothing
      - alert: StanceAnalysisBehind
        expr: >-
          time() - max(stance_analysed_until_timestamp_seconds) > 3600
          and max(delta(stance_analysed_until_timestamp_seconds[1h])) < 1800
          and sum(outcome:stance_events:rate5m{outcome="applied"}) > 0
        for: 30m
        labels: {severity: warning, audience: operators}
        annotations:
          summary: Analysis is over an hour behind the present, and is not catching up
      - alert: StanceCollectionGap
        expr: max(delta(stance_uncollected_seconds[30m])) > 300
        labels: {severity: warning, audience: operators}
        annotations:
          summary: A stretch of the stream could not be collected
      - alert: StanceWorkerStuck
        expr: stance_worker_healthy == 0
        for: 5m
        labels: {severity: critical, audience: operators}
        annotations:
          summary: "{{ $labels.instance }} has lag and makes no progress"
      - alert: StanceLagGrowing
        expr: topic:stance_consumer_lag_records:sum > 100 and deriv(topic:stance_consumer_lag_records:sum[15m]) > 0
        for: 15m
        labels: {severity: warning, audience: operators}
        annotations:
          summary: "Workers are falling behind on {{ $labels.topic }}"
      - alert: StanceNotificationsFailing
        expr: max(stance_notifications_pending) > 0
        for: 30m
        labels: {severity: warning, audience: operators}
        annotations:
          summary: Notifications have been waiting for half an hour
