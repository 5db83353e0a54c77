# CUDA 12 and an older glibc, both from conda-forge: the worker needs micromamba.
name: chamferdist
source:
  sdist: chamferdist==1.0.3
matrix:
  torch: [2.10.0]
  cuda: [12.8]
  python: [3.12]
  os: [linux]
build:
  gpu_archs: [8.0+PTX]
  glibc: 2.28
smoke:
  import: [chamferdist]
  script: chamferdist_smoke.py
