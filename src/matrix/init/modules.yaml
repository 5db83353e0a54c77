# The distributions on PyPI that provide the modules which torch's extensions often import. Anybody
# can register a name there, so a module that is not listed is never assumed to be a project.
same_name: >
  accelerate addict aiohttp boto3 cffi click cloudpickle cmake colorama datasets diffusers dill
  einops fastapi filelock fire fsspec ftfy fvcore h5py huggingface_hub imageio iopath jaxtyping
  joblib kornia librosa loguru matplotlib mmengine mpmath msgpack nanobind networkx ninja numba numpy
  omegaconf onnx open3d opt_einsum packaging pandas peft platformdirs plotly plyfile psutil pyarrow
  pybind11 pydantic pygments pytest regex requests rich safetensors scipy seaborn sentencepiece
  setuptools setuptools_scm shapely six soundfile sympy tabulate tensorboard termcolor tiktoken timm
  tokenizers toml torchaudio torchmetrics torchvision tqdm transformers trimesh typeguard
  typing_extensions versioneer wandb wheel yacs zstandard

# Where several provide a module, the usual one is first.
other_name:
  Cython: Cython
  OpenGL: PyOpenGL
  PIL: pillow pillow-simd
  attr: attrs
  bs4: beautifulsoup4
  cpuinfo: py-cpuinfo
  cv2: opencv-python-headless opencv-python opencv-contrib-python opencv-contrib-python-headless
  dateutil: python-dateutil
  dotenv: python-dotenv
  git: GitPython
  hydra: hydra-core
  jinja2: Jinja2
  pkg_resources: setuptools<81 # later ones drop it
  pynvml: nvidia-ml-py pynvml
  skbuild: scikit-build
  skimage: scikit-image
  sklearn: scikit-learn
  tvm_ffi: apache-tvm-ffi
  yaml: PyYAML
  zmq: pyzmq
