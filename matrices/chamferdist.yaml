# The cell for CUDA 12 gets its toolkit from conda-forge.
extends: defaults.yaml
name: chamferdist
source:
  sdist: chamferdist==1.0.3
matrix:
  include:
    - {torch: 2.10.0, cuda: 12.8, python: 3.12, os: linux}
smoke:
  script: smoke/chamferdist_smoke.py
