- id: kubectl-rightsize
  name: kubectl rightsize lint
  description: Checks requests, limits and autoscalers in Kubernetes manifests
  language: rust
  entry: kubectl-rightsize lint
  args: [.]
  # Rules look across files, so one changed file is not checked alone.
  pass_filenames: false
  files: \.(ya?ml|json)$
