# Where its module fails to import, gsplat compiles another at run time, so that module is named.
extends: defaults.yaml
name: gsplat
source:
  sdist: gsplat==1.5.3
smoke:
  import: [gsplat, gsplat.csrc]
  script: smoke/gsplat_smoke.py
