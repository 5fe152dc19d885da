# promtool test rules rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: an episode is one alert, whichever replica reports it and whoever is attacked most
    interval: 1m
    input_series:
      - series: stance_alert_active{instance="a",id="campaign-1",kind="coordinated_campaign",leader="Ada"}
        values: 1 1 stale
      - series: stance_alert_active{instance="b",id="campaign-1",kind="coordinated_campaign",leader="Ada"}
        values: 1 1 stale
      - series: stance_alert_active{instance="a",id="campaign-1",kind="coordinated_campaign",leader="Bo"}
        values: _ _ 1 1 stale
      - series: stance_alert_active{instance="a",id="surge-1",kind="hostile_surge",leader="Cy"}
        values: 1 stale
      - series: stance_alert_active{instance="a",id="shift-1",kind="polarization_shift"}
        values: 1 stale
      - {series: stance_store_up, values: 1x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: CoordinatedCampaign
        exp_alerts:
          - exp_labels: {id: campaign-1, kind: coordinated_campaign, severity: critical, audience: analysts}
            exp_annotations:
              summary: Coordinated Campaign against Bo
              description: Accounts acted together beyond chance. Coordination alone shows no deceit.
              evidence: /alerts/campaign-1
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{audience="analysts"})
        eval_time: 0m
        exp_samples:
          - {labels: '{alertname="CoordinatedCampaign"}', value: 1}
          - {labels: '{alertname="HostileSurge"}', value: 1}
          - {labels: '{alertname="PolarizationShift"}', value: 1}
      - expr: ALERTS{audience="analysts"}
        eval_time: 5m
        exp_samples: []

  - name: an outage of the store ends no episode
    interval: 1m
    input_series:
      - series: stance_alert_active{id="surge-1",kind="hostile_surge",leader="Cy"}
        values: 1 stale
      - {series: stance_store_up, values: 1 0x19 1x2}
    promql_expr_test:
      - expr: count(ALERTS{alertname="HostileSurge"})
        eval_time: 20m
        exp_samples: [{value: 1}]
      - expr: ALERTS{alertname="HostileSurge"}
        eval_time: 22m
        exp_samples: []

  - name: a healthy system raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="stance-serve"}', values: 1x120}
      - {series: 'up{job="stance-events"}', values: 1x120}
      - {series: 'up{job="stance-quotes"}', values: 1x120}
      - {series: 'up{job="stance-analysis"}', values: 1x120}
      - {series: stance_store_up, values: 1x120}
      - {series: stance_store_memory_bytes, values: 900x120}
      - {series: stance_store_memory_limit_bytes, values: 0x120}
      - {series: 'stance_events_total{outcome="applied"}', values: 0+600x120}
      - {series: 'stance_events_total{outcome="rejected"}', values: 0+6x120}
      - {series: stance_last_pass_timestamp_seconds, values: 0+60x120}
      - {series: stance_analysed_until_timestamp_seconds, values: -400+60x120}
      - {series: stance_uncollected_seconds, values: 86400-60x120}
      - {series: stance_worker_healthy, values: 1x120}
      - {series: 'stance_consumer_lag_records{topic="t",partition="0"}', values: 9000-50x120}
      - {series: stance_notifications_pending, values: 0x60 1x5 0x55}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: faults while events flow
    interval: 1m
    input_series:
      - {series: stance_store_up, values: 1x120}
      - {series: stance_store_memory_bytes, values: 900x120}
      - {series: stance_store_memory_limit_bytes, values: 1000x120}
      - {series: 'stance_events_total{outcome="applied"}', values: 0+600x120}
      - {series: 'stance_events_total{outcome="rejected"}', values: 0+60x120}
      - {series: stance_last_pass_timestamp_seconds, values: 0x120}
      - {series: stance_analysed_until_timestamp_seconds, values: 0x120}
      - {series: stance_uncollected_seconds, values: 0x110 900x10}
      - {series: 'stance_consumer_lag_records{topic="t",partition="0"}', values: 0+50x120}
      - {series: stance_notifications_pending, values: 1x120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="StanceStoreNearlyFull"}', value: 1}
          - {labels: '{alertname="StanceManyRejected"}', value: 1}
          - {labels: '{alertname="StanceAnalysisStalled"}', value: 1}
          - {labels: '{alertname="StanceAnalysisBehind"}', value: 1}
          - {labels: '{alertname="StanceCollectionGap"}', value: 1}
          - {labels: '{alertname="StanceLagGrowing"}', value: 1}
          - {labels: '{alertname="StanceNotificationsFailing"}', value: 1}

  - name: outages
    interval: 1m
    input_series:
      - {series: 'up{job="stance-workers"}', values: 0x60}
      - {series: stance_store_up, values: 0x40 stale}
      - {series: 'stance_events_total{outcome="applied"}', values: 5x60}
      - {series: stance_worker_healthy, values: 0x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="StanceTargetDown"}', value: 1}
          - {labels: '{alertname="StanceStoreDown"}', value: 1}
          - {labels: '{alertname="StanceNoInput"}', value: 1}
          - {labels: '{alertname="StanceWorkerStuck"}', value: 1}
      - expr: count(ALERTS{alertname="StanceResultsAbsent",alertstate="firing"})
        eval_time: 1h
        exp_samples: [{labels: '{}', value: 1}]

  - name: a role with no replica is missed, but not where one process does everything
    interval: 1m
    input_series:
      - {series: 'up{job="stance"}', values: 1x10 stale}
      - {series: 'up{job="stance-serve"}', values: _x11 1x20}
      - {series: 'up{job="stance-events"}', values: _x11 1x20}
      - {series: 'up{job="stance-quotes"}', values: _x11 1x5 stale}
      - {series: 'up{job="stance-analysis"}', values: _x11 1x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: StanceRoleAbsent, exp_alerts: []}
      - eval_time: 30m
        alertname: StanceRoleAbsent
        exp_alerts:
          - exp_labels: {job: stance-quotes, severity: critical, audience: operators}
            exp_annotations: {summary: No worker is running for stance-quotes}
