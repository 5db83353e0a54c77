extends: defaults.yaml
name: torch-cluster
source:
  sdist: torch-cluster==1.6.3
build:
  env:
    # Its _cuda libraries hold the CPU code too, so their _cpu twins would only double the work.
    FORCE_ONLY_CUDA: "1"
    # It strips what it links, so debug information would be made only to be thrown away.
    CXXFLAGS: -O3 -g0 -DNDEBUG -fno-strict-overflow
smoke:
  ops: [torch_cluster::knn, torch_cluster::fps]
  script: smoke/torch_cluster_smoke.py
