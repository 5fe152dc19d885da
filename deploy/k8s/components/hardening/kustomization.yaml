apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# The restricted Pod Security Standard, and a read-only root, for each Deployment and StatefulSet.
patches:
  - path: restricted.yaml
    target: {kind: Deployment|StatefulSet}
