name: mmcv
source:
  sdist: mmcv==2.2.0
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
smoke:
  import: [mmcv, mmcv.ops]
  script: smoke/mmcv_smoke.py
