apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Applied by itself, beside an overlay. See "Training" in docs/operations.md.
namespace: stream-stance
resources: [job.yaml, shelf.yaml]
images:
  - {name: stream-stance-offline, newName: stream-stance-offline, newTag: 0.1.0}  # where you pushed it
configMapGenerator:
  - name: training
    literals:
      - STANCE_BASE=bundled  # or a Hugging Face name; any flag of `train` can be set here
      - HF_HOME=/training/downloads
