apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: prometheus
spec:
  podSelector:
    matchLabels: {app: prometheus}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app: grafana}}
      ports: [{port: 9090}]
  egress:
    - to:
        - podSelector: {}
      ports: [{port: 8780}, {port: 8781}, {port: 9093}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: alertmanager
spec:
  podSelector:
    matchLabels: {app: alertmanager}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app: prometheus}}
      ports: [{port: 9093}]
  egress:
    - ports: [{port: 443}, {port: 465}, {port: 587}]  # webhooks and mail
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: grafana
spec:
  podSelector:
    matchLabels: {app: grafana}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {stream-stance/access: allowed}}
      ports: [{port: 3000}]
  egress:
    - to:
        - podSelector: {matchLabels: {app: prometheus}}
      ports: [{port: 9090}]
