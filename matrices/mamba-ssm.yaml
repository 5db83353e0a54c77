extends: defaults.yaml
name: mamba-ssm
source:
  sdist: mamba-ssm==2.3.2.post1
smoke:
  script: smoke/mamba_ssm_smoke.py
