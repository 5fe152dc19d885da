# This Kafka has no password: these policies are all that guards it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kafka
spec:
  podSelector:
    matchLabels: {app: kafka}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [ingest, events, quotes, analysis]}]
      ports: [{port: 9092}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-kafka
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [ingest, events, quotes, analysis]}]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {app: kafka}}
      ports: [{port: 9092}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: {app: redis}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [events, quotes, analysis, serve]}]
      ports: [{port: 6379}]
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
    - to:
        - podSelector: {matchLabels: {app: redis}}
      ports: [{port: 6379}]
