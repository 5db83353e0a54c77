# The cell for CUDA 12 gets its toolkit from conda-forge.
name: chamferdist
source:
  sdist: chamferdist==1.0.3
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
  include:
    - {torch: 2.10.0, cuda: 12.8, python: 3.12, os: linux}
smoke:
  script: smoke/chamferdist_smoke.py
