# Alerts show in Alertmanager's own page. To be told, give each receiver a slack_configs, email_configs
# or webhook_configs entry.
route:
  receiver: operators
  group_by: [alertname]
  routes:
    - receiver: analysts
      matchers: [audience="analysts"]
      group_by: [id]
      group_wait: 5s
      repeat_interval: 5d  # one message an episode

receivers:
  - name: analysts
  - name: operators

inhibit_rules:
  - source_matchers: [alertname="StanceStoreDown"]
    target_matchers: [alertname=~"StanceWorkerStuck|StanceLagGrowing"]
