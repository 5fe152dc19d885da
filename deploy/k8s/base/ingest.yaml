# It opens no port to probe. It exits when it cannot go on, and StanceNoInput tells of a silent source.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest
spec:
  replicas: 1
  strategy: {type: Recreate}  # never two at once
  selector:
    matchLabels: {app: ingest}
  template:
    metadata:
      labels: {app: ingest}
    spec:
      containers:
        - name: stance
          args: [ingest, $(SOURCE)]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
