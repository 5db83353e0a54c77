# A worker's settings: wheelyard-worker --config worker.yaml. Every key is optional.
coordinator: 127.0.0.1:8471
name: builder
slots: 1 # cells at once; they share the machine's cores and memory

# Installed toolkits, for the CUDA versions whose nvcc is not on PyPI.
# toolkits: [/opt/cuda-12.8]

# Where the builds of torch that PyPI lacks are. {variant} stands for cu128, cpu and so on.
# torch_index: https://example.org/whl/{variant}

# An installed Python with torch. The worker then needs no network, and takes only that cell.
# python: /opt/venv/bin/python

# Further variables for builds and smoke tests. They are stored with each build's environment.
env:
  CC: gcc
  CXX: g++
