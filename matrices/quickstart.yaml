# The quick start: a small CUDA extension over two torch releases and two Pythons.
name: yard-saxpy
source:
  path: saxpy
matrix:
  torch: [2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.11, 3.12]
  os: [linux]
build:
  gpu_archs: [7.5, 8.0, 9.0, 10.0, 12.0+PTX]
smoke:
  ops: [yard_saxpy::saxpy]
  script: saxpy_smoke.py
