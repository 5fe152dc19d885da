apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# For a Kafka and a Redis of your own. Put their addresses here, and their ports in network.yaml.
namespace: stream-stance
resources: [../../base, ../../monitoring, network.yaml]
components:
  - ../../components/hardening
  - ../../components/autoscaling  # leave it out if you have no KEDA
images:
  - {name: stream-stance, newName: stream-stance, newTag: 0.1.0}  # where you pushed it
configMapGenerator:
  - name: connections
    literals:
      - SOURCE=bluesky
      - STANCE_KAFKA=kafka.example.org:9093
      - STANCE_KAFKA_TLS=true
      - STANCE_KAFKA_SASL=SCRAM-SHA-512
      - STANCE_KAFKA_USER=stream-stance
      - STANCE_REDIS=rediss://redis.example.org:6380
      # For a private authority, add its certificate to the files of deploy/stance/kustomization.yaml:
      # - STANCE_KAFKA_CA=/etc/stance/ca.pem
      # - STANCE_REDIS_CA=/etc/stance/ca.pem
patches:
  - path: kafka-password.yaml
    target: {kind: Deployment, name: ingest|events|quotes|analysis}
