apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Everything, on the demo feed. It needs only a default storage class.
namespace: stream-stance
resources: [../../base, ../../backing, ../../monitoring]
components:
  - ../../components/hardening
  # - ../../components/autoscaling  # once KEDA is installed
images:
  - {name: stream-stance, newName: stream-stance, newTag: 0.1.0}  # where you pushed it
configMapGenerator:
  - name: connections
    literals:
      - SOURCE=demo
      - STANCE_KAFKA=kafka:9092
      - STANCE_REDIS=redis://redis:6379
