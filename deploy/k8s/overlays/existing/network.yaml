# These allow the port at any address. Add `to` with your servers' ipBlock or namespace to narrow them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-kafka
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [ingest, events, quotes, analysis]}]
  policyTypes: [Egress]
  egress:
    - ports: [{port: 9093}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-redis
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [events, quotes, analysis, serve]}]
  policyTypes: [Egress]
  egress:
    - ports: [{port: 6380}]
