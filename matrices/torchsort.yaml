# The package hides a failed import of its CUDA module, so that module is named.
extends: defaults.yaml
name: torchsort
source:
  sdist: torchsort==0.1.10
smoke:
  import: [torchsort, torchsort.isotonic_cuda]
  script: smoke/torchsort_smoke.py
