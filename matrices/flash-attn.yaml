# A whole cell takes hours on a few cores. docs/maintainers/recipes.md has a smaller build.
extends: defaults.yaml
name: flash-attn
source:
  sdist: flash-attn==2.8.3.post2
build:
  memory_per_job: 7G
smoke:
  script: smoke/flash_attn_smoke.py
