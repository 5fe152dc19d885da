apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: settings
    files: [settings.toml]  # and leaders.csv, if the settings name it
