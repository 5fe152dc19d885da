# Nothing passes but name lookups, and what another policy allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ingest
spec:
  podSelector:
    matchLabels: {app: ingest}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]  # Bluesky
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workers
spec:
  podSelector:
    matchLabels: {tier: worker}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app: prometheus}}
        - namespaceSelector: {matchLabels: {stream-stance/access: allowed}}
      ports: [{port: 8781}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: serve
spec:
  podSelector:
    matchLabels: {app: serve}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app: prometheus}}
        - namespaceSelector: {matchLabels: {stream-stance/access: allowed}}
      ports: [{port: 8780}]
