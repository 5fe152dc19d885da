apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Our own roles. An overlay adds the ConfigMap `connections`, which says where Kafka and Redis are.
resources:
  - namespace.yaml
  - ingest.yaml
  - events.yaml
  - quotes.yaml
  - analysis.yaml
  - serve.yaml
  - network.yaml
  - ../../stance
patches:
  - path: patches/role.yaml
    target: {kind: Deployment}
  - path: patches/worker.yaml
    target: {kind: Deployment, labelSelector: tier=worker}
