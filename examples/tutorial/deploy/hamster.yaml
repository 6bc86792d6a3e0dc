# It burns CPU in a loop.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hamster
  namespace: tutorial
spec:
  replicas: 2
  selector:
    matchLabels: {app: hamster}
  template:
    metadata:
      labels: {app: hamster}
    spec:
      containers:
        - name: hamster
          image: hamster:1
          resources:
            requests:
              cpu: 100m # a guess
              memory: 50Mi
