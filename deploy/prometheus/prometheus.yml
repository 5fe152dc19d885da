global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]

# A role's name resolves to all its replicas, under Compose and as a headless Service in Kubernetes.
# The rules know the jobs by these names.
scrape_configs:
  - job_name: stance-serve
    authorization: {credentials_file: /secrets/serve/token}
    dns_sd_configs: [{names: [serve], type: A, port: 8780}]
  - job_name: stance-events
    authorization: {credentials_file: /secrets/workers/token}
    dns_sd_configs: [{names: [events], type: A, port: 8781}]
  - job_name: stance-quotes
    authorization: {credentials_file: /secrets/workers/token}
    dns_sd_configs: [{names: [quotes], type: A, port: 8781}]
  - job_name: stance-analysis
    authorization: {credentials_file: /secrets/workers/token}
    dns_sd_configs: [{names: [analysis], type: A, port: 8781}]
