# The plainest case. Its package hides a failed import of its CUDA module, so that one is named.
name: torchsort
source:
  sdist: torchsort==0.1.9
matrix:
  torch: [2.13.0]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
build:
  gpu_archs: [8.0+PTX]
smoke:
  import: [torchsort, torchsort.isotonic_cuda]
