apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: quotes
spec:
  scaleTargetRef: {name: quotes}
  minReplicaCount: 1  # the workers are what reports the lag
  maxReplicaCount: 6  # the topic's partitions
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 600}  # each change pauses the group for a rebalance
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stream-stance.svc:9090
        query: sum(max by (topic, partition) (stance_consumer_lag_records{job="stance-quotes"}))
        threshold: "50"  # records a worker
        ignoreNullValues: "false"  # no answer is not the same as no lag
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keda
spec:
  podSelector:
    matchLabels: {app: prometheus}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: keda}}
      ports: [{port: 9090}]
