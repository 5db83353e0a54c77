extends: defaults.yaml
name: causal-conv1d
source:
  sdist: causal-conv1d==1.7.0
smoke:
  script: smoke/causal_conv1d_smoke.py
