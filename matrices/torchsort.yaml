# The package hides a failed import of its CUDA module, so that module is named.
name: torchsort
source:
  sdist: torchsort==0.1.10
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
smoke:
  import: [torchsort, torchsort.isotonic_cuda]
  script: smoke/torchsort_smoke.py
