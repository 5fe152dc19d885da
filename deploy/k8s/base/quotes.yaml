apiVersion: apps/v1
kind: Deployment
metadata:
  name: quotes
  labels: {tier: worker}
spec:
  # No replicas: applying this again must not undo a scaling.
  selector:
    matchLabels: {app: quotes}
  template:
    metadata:
      labels: {app: quotes, tier: worker}
    spec:
      containers:
        - name: stance
          env:
            - {name: STANCE_ROLES, value: quotes}
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: quotes
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # a stuck worker must still be scraped
  selector: {app: quotes}
  ports:
    - {name: health, port: 8781}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quotes
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: quotes}
