apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: stance
          env:
            - {name: STANCE_KAFKA_PASSWORD_FILE, value: /kafka-login/password}
          volumeMounts:
            - {name: kafka-login, mountPath: /kafka-login, readOnly: true}
      volumes:
        - name: kafka-login
          secret:
            secretName: stance-secrets
            items: [{key: kafka-password, path: password}]
