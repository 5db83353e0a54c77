extends: defaults.yaml
name: torch-spline-conv
source:
  sdist: torch-spline-conv==1.2.2
build:
  env:
    # Its _cuda libraries hold the CPU code too, so their _cpu twins would only double the work.
    FORCE_ONLY_CUDA: "1"
    # It strips what it links, so debug information would be made only to be thrown away.
    CXXFLAGS: -O3 -g0 -DNDEBUG -fno-strict-overflow
smoke:
  ops: [torch_spline_conv::spline_basis, torch_spline_conv::spline_weighting]
  script: smoke/torch_spline_conv_smoke.py
