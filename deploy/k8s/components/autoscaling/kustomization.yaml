apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# Needs KEDA, in the namespace keda.
resources: [quotes.yaml]
