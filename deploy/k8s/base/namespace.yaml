apiVersion: v1
kind: Namespace
metadata:
  name: stream-stance
  labels:
    pod-security.kubernetes.io/enforce: restricted
