name: causal-conv1d
source:
  sdist: causal-conv1d==1.7.0
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
smoke:
  script: smoke/causal_conv1d_smoke.py
