apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: grafana
spec:
  serviceName: grafana
  replicas: 1
  selector:
    matchLabels: {app: grafana}
  template:
    metadata:
      labels: {app: grafana}
    spec:
      securityContext: {runAsUser: 472, runAsGroup: 472, fsGroup: 472}
      containers:
        - name: grafana
          image: grafana/grafana:12.3.1
          ports:
            - {name: http, containerPort: 3000}
          startupProbe:
            httpGet: {path: /api/health, port: http}
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /api/health, port: http}
          livenessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          volumeMounts:
            - {name: config, subPath: grafana.ini, mountPath: /etc/grafana/grafana.ini}
            - {name: config, subPath: datasources.yml, mountPath: /etc/grafana/provisioning/datasources/prometheus.yml}
            - {name: config, subPath: dashboards.yml, mountPath: /etc/grafana/provisioning/dashboards/stream-stance.yml}
            - {name: dashboards, mountPath: /etc/grafana/dashboards, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: data, mountPath: /var/lib/grafana}
      volumes:
        - name: config
          configMap: {name: grafana}
        - name: dashboards
          configMap: {name: dashboards}
        - name: secrets
          secret:
            secretName: stance-secrets
            items: [{key: grafana-password, path: grafana/password}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: grafana
spec:
  selector: {app: grafana}
  ports:
    - {name: http, port: 3000}
