# A worker's settings: wheelyard-worker --config worker.yaml. Every key is optional.
# A relative path starts from the worker's current folder, and ~/ from its home.
coordinator: 127.0.0.1:8471
name: builder
slots: 1 # builds at once, and as many smoke tests

# Installed toolkits, which are used in place of fetched ones.
# toolkits: [/opt/cuda-12.8]

# Where the builds of torch that PyPI lacks are. {variant} stands for cu128, cpu and so on.
# torch_index: https://example.org/whl/{variant}

# Torches that a matrix names in build.torch_source: each an index, or a folder of wheels.
# torch_sources:
#   nightly: https://example.org/whl/nightly/{variant}
#   patched: /srv/torch-wheels

# A mirror of NVIDIA's redistributable archives, from which CUDA 11 and Windows toolkits come.
# cuda_redist: https://example.org/cuda/redist

# Compile without ccache. To move or share its cache, set CCACHE_DIR or CCACHE_REMOTE_STORAGE below.
# no_cache: true

# An installed Python with torch. The worker then needs no network, and takes only that cell.
# python: /opt/venv/bin/python

# Further variables for builds and smoke tests. Values that may be secret are masked in logs.
env:
  CC: gcc
  CXX: g++

# What `wheelyard token create` printed, for a coordinator on another machine or of another user.
# token_file: /etc/wheelyard/worker.token

# Take no builds, as on a machine whose GPU is too dear to wait for a compiler.
# smoke_only: true

# Words that a matrix can ask for, and the only projects that it works for.
# labels: [large, site=oslo]
# projects: [fused-ops]

# Hand its jobs over, and exit, within this long of its start.
# deadline: 5h50m

# Build and test inside a container. See docs/operators/workers.md.
# image: quay.io/pypa/manylinux_2_28_x86_64
# engine_options: [--memory=64g]

# Keep the cache under this size, and exit after this long with no work.
# max_cache: 100G
# idle_exit: 10m
