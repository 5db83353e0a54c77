# See docs/operators/kubernetes.md.

# The image that you built from packaging/kubernetes/Containerfile. It is required.
image: ""
imagePullSecrets: [] # the names of Secrets

# Each takes the keys of a pool in coordinator.yaml. The kind and the image are filled in.
pools:
  - name: cpu
    max_workers: 4
    resources:
      requests: {cpu: 8, memory: 32Gi, ephemeral-storage: 30Gi}

# The other keys of coordinator.yaml, such as private, gc and targets.
settings: {}

coordinator:
  # With false, the chart has only the service account and its Role, for a coordinator elsewhere.
  enabled: true
  storage: 100Gi
  storageClass: ""
  resources:
    requests: {cpu: 500m, memory: 1Gi}
  # Secrets whose keys become its variables, for a target's "env:NAME".
  envFromSecrets: []
  nodeSelector: {}
  tolerations: []
