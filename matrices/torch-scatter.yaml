extends: defaults.yaml
name: torch-scatter
source:
  sdist: torch-scatter==2.1.2
build:
  env:
    # Its _cuda libraries hold the CPU code too, so their _cpu twins would only double the work.
    FORCE_ONLY_CUDA: "1"
    # It strips what it links, so debug information would be made only to be thrown away.
    CXXFLAGS: -O3 -g0 -DNDEBUG -fno-strict-overflow
smoke:
  ops: [torch_scatter::scatter_sum, torch_scatter::segment_sum_csr, torch_scatter::cuda_version]
  script: smoke/torch_scatter_smoke.py
