apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  replicas: 1
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 1000, fsGroup: 1000}
      containers:
        - name: redis
          image: redis:8.2.3-alpine
          command: [sh, /etc/redis/redis.sh, start]
          env:
            - {name: REDIS_MAXMEMORY, value: 2gb}  # half the limit: a rewrite of the log can double the use
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec: {command: [sh, /etc/redis/redis.sh, ping]}
            timeoutSeconds: 10
          livenessProbe:  # not a ping, which fails while the data is loading
            tcpSocket: {port: redis}
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 2Gi}
            limits: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: config, mountPath: /etc/redis, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap: {name: redis}
        - name: secrets
          secret:
            secretName: stance-secrets
            items: [{key: redis-password, path: redis/password}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: {app: redis}
  ports:
    - {name: redis, port: 6379}
