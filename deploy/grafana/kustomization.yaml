apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: grafana
    files:
      - grafana.ini
      - datasources.yml=provisioning/datasources/prometheus.yml
      - dashboards.yml=provisioning/dashboards/stream-stance.yml
  - name: dashboards
    files: [dashboards/campaigns.json, dashboards/pipeline-health.json, dashboards/polarization.json]
