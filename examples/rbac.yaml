# The least that kubectl-rightsize reads. Name your own group or account in the two bindings.
# For one namespace, bind the ClusterRole there with a RoleBinding: only the check against nodes is lost.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rightsize-read
rules:
  - apiGroups: [""]
    resources: [pods, replicationcontrollers, limitranges, resourcequotas, nodes, services]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps] # for heap flags and cache sizes
    verbs: [get]
  - apiGroups: [""]
    resources: [namespaces] # its UID tells one cluster from another
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts, applications]
    verbs: [list]
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases] # with applications, they tell `patch` which path this cluster deploys
    verbs: [list]
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list]
  - apiGroups: [metrics.k8s.io]
    resources: [pods] # for --sample
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rightsize-read
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rightsize-read}
subjects:
  - {kind: Group, name: rightsize-users}
---
# Not needed with --prometheus URL. It opens every port in that namespace to POST requests.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rightsize-query
  namespace: monitoring # where Prometheus runs
rules:
  - apiGroups: [""]
    resources: [services, endpoints]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [services/proxy, pods/proxy]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rightsize-query
  namespace: monitoring
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rightsize-query}
subjects:
  - {kind: Group, name: rightsize-users}
