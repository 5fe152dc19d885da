apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  suspend: true  # until the pairs are on the shelf
  backoffLimit: 3  # `train` carries on where it was interrupted
  template:
    metadata:
      labels: {app: train}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAffinity:  # the volume can be on one node only
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: shelf}
      initContainers:
        - &step
          name: train
          args: [train, /training/pairs.jsonl, --out, /training/checkpoint]
          image: stream-stance-offline:0.1.0
          envFrom:
            - configMapRef: {name: training}
          env:
            - name: OMP_NUM_THREADS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
            - name: RAYON_NUM_THREADS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {cpu: "4", memory: 16Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: work, mountPath: /training}
            - {name: tmp, mountPath: /tmp}
      containers:
        - <<: *step
          name: export
          args: [export, /training/checkpoint, --out, /training/model]
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: training}
        - name: tmp
          emptyDir: {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: train
spec:
  podSelector:
    matchLabels: {app: train}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]  # to download a base model
