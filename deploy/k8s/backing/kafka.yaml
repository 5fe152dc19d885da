apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
spec:
  serviceName: kafka
  replicas: 1
  selector:
    matchLabels: {app: kafka}
  template:
    metadata:
      labels: {app: kafka}
    spec:
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
      terminationGracePeriodSeconds: 60
      containers:
        - name: kafka
          image: apache/kafka:4.1.1
          command: [bash, /etc/stance-kafka/kafka.sh, start]
          env:
            - {name: KAFKA_HEAP, value: 512m}
          ports:
            - {name: kafka, containerPort: 9092}
            - {name: controller, containerPort: 9094}
          startupProbe:
            tcpSocket: {port: kafka}
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            tcpSocket: {port: kafka}
          livenessProbe:
            tcpSocket: {port: kafka}
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {cpu: "2", memory: 1536Mi}
          volumeMounts:
            - {name: config, mountPath: /etc/stance-kafka, readOnly: true}
            - {name: data, mountPath: /var/lib/kafka/data}
      volumes:
        - name: config
          configMap: {name: kafka}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: kafka
spec:
  selector: {app: kafka}
  ports:
    - {name: kafka, port: 9092}
