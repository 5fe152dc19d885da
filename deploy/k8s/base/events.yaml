apiVersion: apps/v1
kind: Deployment
metadata:
  name: events
  labels: {tier: worker}
spec:
  replicas: 1
  selector:
    matchLabels: {app: events}
  template:
    metadata:
      labels: {app: events, tier: worker}
    spec:
      containers:
        - name: stance
          env:
            - {name: STANCE_ROLES, value: events}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: events
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # a stuck worker must still be scraped
  selector: {app: events}
  ports:
    - {name: health, port: 8781}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: events
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: events}
