# What the recipes of this folder share. It has no name and no source, so it is no recipe itself.
# To have `wheelyard sync` follow torch's releases, write `torch: newest 3`.
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
