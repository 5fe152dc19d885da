apiVersion: apps/v1
kind: Deployment
metadata:
  name: serve
spec:
  replicas: 2
  selector:
    matchLabels: {app: serve}
  template:
    metadata:
      labels: {app: serve}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: serve}
      containers:
        - name: stance
          args: [serve]
          env:
            - {name: STANCE_HOST, value: 0.0.0.0}
            - {name: STANCE_PORT, value: "8780"}
            - {name: STANCE_TOKEN_FILE, value: /secrets/serve/token}
            - {name: STANCE_REDIS_PASSWORD_FILE, value: /secrets/redis/password}
          ports:
            - {name: http, containerPort: 8780}
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:  # not /healthz: a restart does not bring Redis back
            tcpSocket: {port: http}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "1", memory: 2Gi}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: stance-secrets
            items:
              - {key: redis-password, path: redis/password}
              - {key: token, path: serve/token}
---
# For people.
apiVersion: v1
kind: Service
metadata:
  name: page
spec:
  selector: {app: serve}
  ports:
    - {name: http, port: 8780}
---
# For Prometheus, which must reach the replicas that are not ready to learn that Redis is down.
apiVersion: v1
kind: Service
metadata:
  name: serve
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: serve}
  ports:
    - {name: http, port: 8780}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: serve
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: serve}
