# Where its module fails to import, gsplat compiles another at run time, so that module is named.
name: gsplat
source:
  sdist: gsplat==1.5.3
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
smoke:
  import: [gsplat, gsplat.csrc]
  script: smoke/gsplat_smoke.py
