# Somebody else's package, from its sdist on PyPI.
name: causal-conv1d
source:
  sdist: causal-conv1d==1.7.0
  patches: [causal-conv1d-archs.patch]
matrix:
  torch: [2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
build:
  gpu_archs: [8.0, 9.0+PTX]
  env:
    # Otherwise its setup.py downloads a finished wheel instead of compiling.
    CAUSAL_CONV1D_FORCE_BUILD: "TRUE"
smoke:
  import: [causal_conv1d, causal_conv1d_cuda]
