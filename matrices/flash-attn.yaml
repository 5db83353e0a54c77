# A whole cell takes hours on a few cores. docs/maintainers/recipes.md has a smaller build.
name: flash-attn
source:
  sdist: flash-attn==2.8.3.post2
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
build:
  memory_per_job: 7G
smoke:
  script: smoke/flash_attn_smoke.py
