# Written by `wheelyard init`. `wheelyard plan` lists its cells.
name: @name@
source:
  path: @path@
matrix:
  torch: [@torch@]
  cuda: [@cuda@]
  python: [@python@]
  os: [linux]
build:
  # gpu_archs: [8.0, 9.0, 12.0+PTX]   # by default, those of the cell's torch
  # glibc: 2.28                       # to serve systems older than the worker
@build@smoke:
  # script: smoke.py                  # run a kernel, and check its numbers
@smoke@
