# What all our roles share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      containers:
        - name: stance
          image: stream-stance:0.1.0
          envFrom:
            - configMapRef: {name: connections}
          env:
            - {name: STANCE_CONFIG, value: /etc/stance/settings.toml}
            - name: STANCE_THREADS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
            - name: OMP_NUM_THREADS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
            - name: RAYON_NUM_THREADS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
          volumeMounts:
            - {name: settings, mountPath: /etc/stance, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: settings}
