apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: training
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
# Holds the volume open, so that `kubectl cp` can bring the pairs and take the model.
apiVersion: v1
kind: Pod
metadata:
  name: shelf
  labels: {app: shelf}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: shelf
      image: stream-stance-offline:0.1.0
      command: [sleep, infinity]
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {cpu: 500m, memory: 256Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: work, mountPath: /training}
  volumes:
    - name: work
      persistentVolumeClaim: {claimName: training}
