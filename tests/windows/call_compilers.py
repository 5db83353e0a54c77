"""As build.before: notes the variables, calls the compilers as builds do, and ends the build."""

import json
import os
import shutil
import subprocess
from pathlib import Path

Path("C:/variables.json").write_text(json.dumps(dict(os.environ)))
Path("host.cpp").touch()
Path("kernel.cu").touch()
Path("host.rsp").write_text('/c /std:c++17 "/IC:\\My Files\\\\" host.cpp', encoding="utf-16")
Path("long.rsp").write_text("/c host.cpp" + " /DLONG_ENOUGH" * 3000)
Path("kernel.rsp").write_text("-gencode arch=compute_52,code=sm_52 -std=c++17")

subprocess.run(["cl", "@host.rsp"], check=True)
subprocess.run(["cl", "@long.rsp"], check=True)
nvcc = os.environ["PYTORCH_NVCC"]
subprocess.run([nvcc, "--version"], check=True)
# NVIDIA's would go no further without Microsoft's.
shutil.copy("C:/msvc/cl.exe", Path(os.environ["CUDA_HOME"], "bin/nvcc.exe"))
subprocess.run([nvcc, "--options-file", "kernel.rsp", "-c", "kernel.cu"], check=True)
raise RuntimeError("the compilers were called")
