apiVersion: 1
providers:
  - name: stream-stance
    folder: stream-stance
    type: file
    options:
      path: /etc/grafana/dashboards
