apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# One Kafka node and one Redis server.
resources: [kafka.yaml, redis.yaml, network.yaml, ../../kafka, ../../redis]
