# A worker's settings: wheelyard-worker --config worker.yaml. Every key is optional.
coordinator: 127.0.0.1:8471
name: builder
slots: 1 # cells at once; they share the machine's cores and memory

# Installed toolkits, which are used in place of fetched ones.
# toolkits: [/opt/cuda-12.8]

# Where the builds of torch that PyPI lacks are. {variant} stands for cu128, cpu and so on.
# torch_index: https://example.org/whl/{variant}

# Torches that a matrix names in build.torch_source: each an index, or a folder of wheels.
# torch_sources:
#   nightly: https://example.org/whl/nightly/{variant}
#   patched: /srv/torch-wheels

# A mirror of NVIDIA's redistributable archives, from which CUDA 11 toolkits come.
# cuda_redist: https://example.org/cuda/redist

# Compile without ccache. To move or share its cache, set CCACHE_DIR or CCACHE_REMOTE_STORAGE below.
# no_cache: true

# An installed Python with torch. The worker then needs no network, and takes only that cell.
# python: /opt/venv/bin/python

# Further variables for builds and smoke tests. They are stored with each build's environment.
env:
  CC: gcc
  CXX: g++
