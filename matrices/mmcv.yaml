extends: defaults.yaml
name: mmcv
source:
  sdist: mmcv==2.2.0
smoke:
  import: [mmcv, mmcv.ops]
  script: smoke/mmcv_smoke.py
