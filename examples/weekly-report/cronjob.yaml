# Writes an HTML report to a volume each Monday. Apply ../rbac.yaml first, and name your image and your Prometheus.
apiVersion: v1
kind: ServiceAccount
metadata: {name: rightsize, namespace: monitoring}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: rightsize-report}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rightsize-read}
subjects:
  - {kind: ServiceAccount, name: rightsize, namespace: monitoring}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: rightsize-reports, namespace: monitoring}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: rightsize-report, namespace: monitoring}
spec:
  schedule: "0 6 * * 1"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      template:
        spec:
          serviceAccountName: rightsize
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, fsGroup: 65532}
          containers:
            - name: report
              image: REGISTRY/kubectl-rightsize
              command: [sh, -c, "kubectl-rightsize recommend -A -o html > /reports/`date +%F`.html"]
              env:
                - {name: RIGHTSIZE_PROMETHEUS, value: "http://prometheus-operated.monitoring:9090"}
              resources:
                requests: {cpu: 500m, memory: 512Mi}
                limits: {memory: 1Gi}
              volumeMounts:
                - {name: reports, mountPath: /reports}
          volumes:
            - name: reports
              persistentVolumeClaim: {claimName: rightsize-reports}
