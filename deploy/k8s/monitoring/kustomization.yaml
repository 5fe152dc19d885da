apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [prometheus.yaml, alertmanager.yaml, grafana.yaml, network.yaml, ../../prometheus, ../../grafana]
