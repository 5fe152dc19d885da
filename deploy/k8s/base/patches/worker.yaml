# What the three roles of `process` share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: stance
          args: [process]
          env:
            - {name: STANCE_WORKER_HOST, value: 0.0.0.0}
            - {name: STANCE_WORKER_PORT, value: "8781"}
            - {name: STANCE_WORKER_TOKEN_FILE, value: /secrets/workers/token}
            - {name: STANCE_REDIS_PASSWORD_FILE, value: /secrets/redis/password}
          ports:
            - {name: health, containerPort: 8781}
          startupProbe:
            tcpSocket: {port: health}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          # A stalled worker exits by itself. This ends one that is too far gone to do so.
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            periodSeconds: 30
            failureThreshold: 6
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: stance-secrets
            items:
              - {key: redis-password, path: redis/password}
              - {key: worker-token, path: workers/token}
