apiVersion: apps/v1
kind: Deployment
metadata:
  name: analysis
  labels: {tier: worker}
spec:
  replicas: 1  # any more are standbys
  selector:
    matchLabels: {app: analysis}
  template:
    metadata:
      labels: {app: analysis, tier: worker}
    spec:
      containers:
        - name: stance
          env:
            - {name: STANCE_ROLES, value: analysis}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: analysis
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # a stuck worker must still be scraped
  selector: {app: analysis}
  ports:
    - {name: health, port: 8781}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: analysis
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: analysis}
