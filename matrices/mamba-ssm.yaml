name: mamba-ssm
source:
  sdist: mamba-ssm==2.3.2.post1
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
smoke:
  script: smoke/mamba_ssm_smoke.py
