# The errors that `doctor` and failed cells know. A line counts for the first signature that fits.
#
#   pattern   PCRE. A space stands for any white space or none, since lines get wrapped. Each repeat
#             after which a match can still fail has a bound, which keeps the search linear.
#             Group 1 is the module at fault, or what `infer` starts from
#   beside    a pattern that the text must hold too
#   severity  error (the default), consequence, warning or aside; only the gravest in a paste count
#   causes    all that can lie behind the message. The stack and the rest of the paste narrow them
#   infer     symbol or library: the causes follow from the name of what is missing;
#             importer: they are others if the traceback shows that torch was loading itself
#   fix       what to do, in place of the fix for the cause
signatures:
  # Building.
  - pattern: "Killed signal terminated program|internal compiler error: Killed\
      |virtual memory exhausted|(?:cc1plus|LLVM ERROR): out of memory|(?:error|fatal) C10(?:60|02)\
      |died due to signal 9|FAILED: \\[code=137\\]|[Cc]atastrophic error: out of memory\
      |unable to execute command: Killed"
    causes: build-out-of-memory
    meaning: the compiler ran out of memory
  - pattern: '(?:^|\d\s)Killed\b(?!\s[a-z])'
    beside: 'nvcc|cc1plus|cicc|ninja|build_ext|Building wheel'
    causes: build-out-of-memory
    meaning: the compiler was killed, as happens when it runs out of memory
  - pattern: "unsupported (?:GNU|Microsoft Visual Studio|clang) version\
      |(?:greater|less) than the (?:maximum|minimum) required version by CUDA\
      |STL1002: Unexpected compiler version|std_function\\.h.{1,20}parameter packs not expanded\
      |with a too old version of GCC"
    causes: build-host-compiler
    meaning: the host compiler's version does not suit the toolkit or torch
  - pattern: "detected CUDA version \\([\\d.]{1,9}\\) mismatches(?:[^(]{1,80}\\([\\d.]{1,9}\\))?\
      |version of Cuda that does not match the version used to compile\
      |Installed CUDA version [\\d.]{1,9} does not match the version torch"
    causes: build-cuda-mismatch
    meaning: nvcc is of another CUDA version than torch
  - pattern: "Unsupported gpu architecture|Unknown CUDA arch \\(\
      |is not defined for option 'gpu-(?:name|architecture)'"
    causes: build-gpu-arch
    meaning: the toolkit or torch does not know that GPU architecture

  # Installing.
  - pattern: "(?<![\\w.+-])(\\w{1,80})-[\\w.+-]{1,250}\\.whl is not a supported wheel\
      |is not a supported wheel on this platform\
      |(?:wheel|dependency) is (?:not compatible|incompatible) with the current (?:platform|Python)\
      |no wheels with a matching (?:Python|platform)\
      |doesn't have a source distribution or wheel for the current platform"
    causes: wheel-tag-unsupported
    meaning: the wheel's tags are for another Python or platform
  - pattern: "has (?:inconsistent|different) version|Wheel version does not match filename\
      |metadata version .{1,80} does not match"
    causes: wheel-metadata-mismatch
    meaning: the version in the wheel's file name differs from the one inside it

  # Loading, on Linux.
  - pattern: 'version .?GLIBC_\w{1,20}[.\d]{0,8}.? not found'
    causes: glibc-too-old
    meaning: the binary needs a newer glibc than the system has
  - pattern: "version .?(?:GLIBCXX|CXXABI)_[\\d.]{1,9}.? not (?:found|defined)\
      |, version (?:GLIBCXX|CXXABI)_\\d"
    causes: libstdcxx-too-old
    meaning: the binary needs a newer libstdc++ than the one that was loaded
  - pattern: "version .?lib(?:nvJitLink|cublasLt|cudnn\\w{1,30})\\.so[.\\d]{0,8}.? not (?:found|defined)\
      |cuDNN version incompatibility|CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH"
    causes: nvidia-lib-mismatch
    meaning: NVIDIA's libraries come from different releases
  - pattern: 'version .?libcudart\.so[.\d]{0,8}.? not (?:found|defined)'
    causes: cuda-version-mismatch
    meaning: the loaded CUDA runtime is older than the binary needs
  - pattern: 'undefined symbol: (?:at|c10|torch|caffe2)::'
    causes: torch-version-mismatch cxx11-abi-mismatch
    meaning: the binary needs a function that this torch lacks
  - pattern: 'Symbol not found: \(?_{1,2}Z[A-Z]{1,4}(?:2at|3c10|5torch|6caffe2)'
    causes: torch-version-mismatch
    meaning: the binary needs a function that this torch lacks
  # The words that start the next lines may be the rest of a wrapped symbol.
  - pattern: "[Uu]ndefined symbol(?::|(?= _Z)) [\"'\\\\]?(?!Traceback|File\\b|\\w{0,30}Error:)(\\w{1,2000}+\
      (?:\\x20{0,80}\\n\\x20{0,80}\\w{1,2000}+(?=\\x20{0,80}$|[,.'\")])){0,40})"
    infer: symbol
    meaning: the binary needs a symbol that nothing loaded exports
  - pattern: '(?<![\w.+-])([\w.+-]{1,120}+): cannot open shared object file'
    infer: library
    meaning: the loader does not find a library
  - pattern: 'Python version mismatch: module was compiled for|Module use of python3\d{1,2}\.dll conflicts'
    causes: wheel-tag-unsupported
    meaning: the binary was built for another Python

  # Loading, on Windows, which does not say what is missing, and says it in the user's language.
  - pattern: 'procedure entry point ([?\w@$]{1,2000}+) could not be located'
    infer: symbol
    meaning: the binary needs a function that a DLL lacks
  - pattern: 'Error loading "?.{0,400}?torch[\\/]{1,2}lib[\\/]{1,2}[\w.-]{1,80}\.dll'
    causes: not-a-wheel-mismatch
    meaning: torch cannot load one of its own DLLs, so no extension is at fault
    fix: >-
      Install the newest Visual C++ redistributable, import torch before other packages, and
      reinstall torch. Releases 2.3.0 and 2.4.0 lack DLLs that they need: take 2.3.1 or 2.4.1.
      `wheelyard doctor --env PYTHON` names a DLL that is missing.
  - pattern: "DLL load failed(?: while importing (\\w{1,200}))? : [^<]{0,60}?\
      (?i:pro[cz].{1,2}d(?:ur|úr|r|imento)|proceso|specified program|yordam|процедур|指定的程序|プロシージャ|프로시저)\
      |WinError 127"
    infer: importer
    causes: torch-version-mismatch torch-prerelease-build cuda-version-mismatch not-a-wheel-mismatch
    meaning: a DLL was found, but lacks a function that the module needs
  - pattern: 'DLL load failed(?: while importing (\w{1,200}))? : %1|WinError 193'
    causes: wheel-tag-unsupported not-a-wheel-mismatch
    meaning: a DLL is for another CPU, or is damaged
  - pattern: "DLL load failed(?: while importing (\\w{1,200}))? : [^<]{0,60}?\
      (?i:m.{0,2}dul|mod.{0,2}l\\b|moduł|модул|模块|模組|モジュール|모듈)\
      |WinError 126|Could not find module '.{1,400}' \\(or one of its dependencies"
    infer: importer
    causes: cpu-torch-cuda-wheel cuda-version-mismatch torch-not-imported library-not-on-path
      torch-version-mismatch
    meaning: a DLL that the module needs was not found
  - pattern: 'DLL load failed(?: while importing (\w{1,200}))?'
    infer: importer
    causes: torch-version-mismatch torch-prerelease-build cpu-torch-cuda-wheel
      cuda-version-mismatch torch-not-imported library-not-on-path not-a-wheel-mismatch
    meaning: Windows cannot load the module, or a DLL that it needs

  # Running.
  - pattern: "PTX was compiled with an unsupported toolchain|cudaErrorUnsupportedPtxVersion\
      |CUDA_ERROR_UNSUPPORTED_PTX_VERSION|Unsupported \\.version \\d"
    causes: ptx-too-new
    meaning: the PTX is newer than the driver can compile
  - pattern: "no kernel image is available|cudaErrorNoKernelImageForDevice\
      |CUDA_ERROR_NO_BINARY_FOR_GPU"
    causes: gpu-arch-not-built
    meaning: the binary holds no code for this GPU
  - pattern: 'CUDA.{0,30}invalid device function'
    causes: gpu-arch-not-built cuda-version-mismatch
    meaning: a kernel has no code for this GPU, or was built for another CUDA runtime
  - pattern: 'device kernel image is invalid|PTX JIT compilation failed|CUDA_ERROR_INVALID_PTX'
    causes: driver-too-old ptx-too-new gpu-arch-not-built
    meaning: the driver cannot load the GPU code
  - pattern: "NVIDIA driver on your system is too old|driver version is insufficient for CUDA runtime\
      |cudaErrorInsufficientDriver|API call is not supported in the installed CUDA driver"
    causes: driver-too-old
    meaning: the driver is too old for this CUDA runtime
  - pattern: "forward compatibility was attempted|unsupported display driver / cuda driver\
      |Driver/library version mismatch"
    causes: driver-too-old not-a-wheel-mismatch
    meaning: the driver's kernel module and its library are of different versions
  - pattern: '(?i)PyTorch and (torch\w{1,20}) were compiled with different CUDA'
    causes: cuda-version-mismatch
    meaning: the package and torch were built for different CUDA versions
  - pattern: 'numpy\.dtype size changed.{0,60}Expected 96|_ARRAY_API not found(?!\s\()|ABI version 0x1000009 but'
    severity: consequence
    causes: numpy-abi-mismatch
    meaning: a module that was built for NumPy 1 met NumPy 2

  # What a package reports after it failed to load its binary.
  - pattern: '()Python (3\.\d{1,2})\.\d{1,2} \(you have (?!\2\.)3'
    severity: consequence
    causes: wheel-tag-unsupported
    meaning: the package was built for another Python
  - pattern: "(xFormers) can't load C\\+\\+/CUDA extensions"
    severity: consequence
    causes: torch-version-mismatch cpu-torch-cuda-wheel rocm-torch-cuda-wheel cuda-version-mismatch
      wheel-tag-unsupported
    meaning: xFormers cannot load its binaries
  - pattern: "(?|operator (\\w{1,80})::\\w{1,80} does not exist|No such operator (\\w{1,80})::\
      |'_OpNamespace' (?:'(\\w{1,80})' )?object has no attribute|Couldn't load custom C\\+\\+ ops)"
    severity: consequence
    causes: operator-not-registered torch-version-mismatch cpu-torch-cuda-wheel
      rocm-torch-cuda-wheel cuda-version-mismatch
    meaning: nothing registered the operator, as happens when a package's binary fails to load
  - pattern: 'Could not load this library: (?:.{0,400}?-packages[\\/]{1,2}(\w{1,80}))?'
    severity: consequence
    causes: torch-version-mismatch cxx11-abi-mismatch cpu-torch-cuda-wheel rocm-torch-cuda-wheel
      cuda-version-mismatch library-not-on-path
    meaning: torch cannot load the binary; the exception before this one says why
  - pattern: "Could not run '(?!aten)(\\w{1,80})::\\w{1,80}' with arguments from the 'CUDA' backend\
      |[Nn]ot compiled with (?:GPU|CUDA) support"
    severity: consequence
    causes: operator-not-registered cuda-version-mismatch gpu-arch-not-built
    meaning: the package was built without its CUDA code
    fix: Install a CUDA build of the package.
  - pattern: 'Torch not compiled with CUDA enabled'
    severity: consequence
    causes: cpu-torch-cuda-wheel not-a-wheel-mismatch
    meaning: the program wants a GPU, and torch is a CPU build

  # Warnings.
  - pattern: 'compiled using NumPy 1\.x cannot be run in|Failed to initialize NumPy: _ARRAY_API'
    severity: warning
    causes: numpy-abi-mismatch
    meaning: a module that was built for NumPy 1 met NumPy 2
  - pattern: 'is not compatible with the current PyTorch installation|PyTorch no longer supports this GPU'
    severity: warning
    causes: gpu-arch-not-built
    meaning: torch itself holds no code for this GPU
    fix: >-
      Install a build of torch that covers the GPU: CUDA 12.8 or newer for Blackwell, and 12.6 or
      older for Maxwell and Pascal. With uv, --torch-backend chooses it.

  # Errors that look like a wheel's fault, and the rest. The first that fits counts.
  - pattern: "expected key in DispatchKeySet|from the '(?:PrivateUse1|privateuseone|MPS)' backend"
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: torch does not support this operation on that backend
    fix: Try a newer torch, or run that operation on the CPU. No wheel of an extension changes it.
  - pattern: 'CUDA out of memory|CUDA error: out of memory'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: the GPU ran out of memory
    fix: Use a smaller batch or model, or free the GPU.
  - pattern: 'No space left on device'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: the disk is full
    fix: Free some space, or point TMPDIR at a larger disk.
  - pattern: 'Found no NVIDIA driver|No CUDA GPUs are available|no CUDA-capable device is detected'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: the process sees no GPU
    fix: Check nvidia-smi and CUDA_VISIBLE_DEVICES, and that a container was given the GPU.
  - pattern: "CUDA_HOME environment variable is not set|No such file or directory: '.{0,200}nvcc'\
      |nvcc: (?:command )?not found"
    severity: aside
    causes: not-a-wheel-mismatch cpu-torch-cuda-wheel
    meaning: the build finds no CUDA toolkit; a CPU build of torch never looks for one
  - pattern: 'Microsoft Visual C\+\+ [\d.]{1,6} or greater is required'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: there is no C++ compiler
    fix: Install Visual Studio's build tools.
  - pattern: "fatal error: (?:THC|ATen|c10|torch)/.{1,100}: No such file"
    severity: aside
    causes: torch-version-mismatch not-a-wheel-mismatch
    meaning: the source includes a header that this torch lacks
  - pattern: "fatal error: .{1,200}(?:: No such file|file not found)|Cannot open (?:include|source) file"
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: a header is missing
    fix: Install the development package or the CUDA component that holds it, or fetch submodules.
  - pattern: "No module named '?torch'?$"
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: torch is not installed, or an isolated build hides it
    fix: Install torch first, and build with --no-build-isolation.
  - pattern: "(?:No module named|cannot import name) '?(?:[\\w.]{0,100}\\.)?\
      (?:_\\w{1,60}|\\w{1,60}_(?:cuda|ext|C|kernels?|ops))\\b(?!\\.)"
    severity: aside
    causes: wheel-tag-unsupported not-a-wheel-mismatch
    meaning: a compiled module was never built, was built for another Python, or is hidden by a
      source folder
  - pattern: "(?:module|from|named) '?torch(?:\\.[\\w.]{1,100})?'(?: has no attribute| \\(|$)"
    severity: aside
    causes: torch-version-mismatch not-a-wheel-mismatch
    meaning: the Python code was written for another release of torch
  - pattern: "cannot import name '?\\w{1,100}'? from"
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: one Python package lacks a name that another imports; no binary is involved
    fix: >-
      Check that each package is the project that you meant, since some names on the index belong
      to unrelated ones, and that their versions go together.
  - pattern: "does not define module export function|invalid ELF header|wrong ELF class\
      |No matching distribution found"
    severity: aside
    causes: wheel-tag-unsupported not-a-wheel-mismatch
    meaning: the file is for another Python or platform, or is not what its name says
  - pattern: 'only supports (?:Ampere|Turing|Hopper)|SM\d{2,3} kernel is not available'
    severity: aside
    causes: gpu-arch-not-built not-a-wheel-mismatch
    meaning: the package has no kernel for this GPU, in this build or in any
  - pattern: 'No module named'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: a module is not installed
    fix: Install the package that holds it, with the interpreter that runs the program.
  - pattern: 'Segmentation fault|Fatal Python error: Aborted|std::bad_alloc'
    severity: aside
    causes: torch-version-mismatch cxx11-abi-mismatch cuda-version-mismatch not-a-wheel-mismatch
    meaning: the process crashed, as it can when a binary links against a torch it was not built for
  - pattern: 'Numpy is not available|numpy\.core\.multiarray failed to import'
    severity: aside
    causes: numpy-abi-mismatch not-a-wheel-mismatch
    meaning: NumPy is missing, or is not the one that a module was built for
  - pattern: '^\x20{0,20}[\w.]{0,100}+(?<=Error|Exception):.'
    severity: aside
    causes: not-a-wheel-mismatch torch-version-mismatch
    meaning: this is not one of the ways in which a wheel is known to fail

# For each cause: what to do; what makes it the cause; and whether another wheel can fix it.
remedies:
  - cause: unknown
    fix: >-
      The text holds no error that wheelyard knows. Give the whole traceback or build log, with 2>&1
      in a pipe, or run `wheelyard doctor --env PYTHON` to check the installed binaries.
    check: >-
      The text does not decide. `wheelyard doctor --env PYTHON` reads the installed binaries, which
      usually does.
  - cause: torch-version-mismatch
    check: it was built for another release of torch
    fix: >-
      Install a wheel built for your torch, which `wheelyard which PROJECT` finds, or rebuild it
      with --no-build-isolation and --no-cache-dir.
    wheel: true
  - cause: torch-prerelease-build
    check: torch is a nightly, a container's or a source build
    fix: >-
      Wheels for released versions do not fit such a torch. Build the package against it with
      --no-build-isolation, or install a released torch.
    wheel: true
  - cause: cxx11-abi-mismatch
    check: it was built with the other value of torch._C._GLIBCXX_USE_CXX11_ABI
    fix: >-
      Install a wheel with your torch's C++ ABI, or rebuild it. PyTorch's wheels have the C++11 ABI
      from 2.7 on and in 2.6.0+cu126, and the old one before.
    wheel: true
  - cause: cpu-torch-cuda-wheel
    check: torch.version.cuda is None
    fix: >-
      Install a CUDA build of torch, as `uv pip install torch --reinstall --torch-backend auto`
      does, or a CPU build of the package. PyPI's torch for Windows has no CUDA.
    wheel: true
  - cause: rocm-torch-cuda-wheel
    check: torch.version.hip is set
    fix: Install a ROCm build of the package, or build it from source against your torch.
  - cause: cuda-version-mismatch
    check: it was built for another CUDA than torch.version.cuda
    fix: >-
      Install a wheel built for the CUDA that torch.version.cuda names. The versions that nvcc and
      nvidia-smi print do not count.
    wheel: true
  - cause: torch-not-imported
    check: it was imported before torch
    fix: Import torch first, which loads the libraries that the extension needs.
  - cause: library-not-on-path
    check: the library is installed where the loader does not look
    fix: Add its folder to LD_LIBRARY_PATH, or on Windows pass it to os.add_dll_directory().
  - cause: nvidia-lib-mismatch
    check: NVIDIA's libraries come from different releases
    fix: >-
      Take other CUDA installations off LD_LIBRARY_PATH, and reinstall torch so that its nvidia-*
      packages have the versions that it pins.
  - cause: glibc-too-old
    check: the system's glibc is older than the binary's
    fix: Install a wheel built for an older glibc, build it here, or use a newer distribution.
    wheel: true
  - cause: libstdcxx-too-old
    check: an old libstdc++ is loaded
    fix: >-
      Install a newer libstdc++ (under conda, conda-forge's libstdcxx-ng), or a wheel built with an
      older GCC.
    wheel: true
  - cause: driver-too-old
    check: the NVIDIA driver is too old
    fix: Update the driver, or install builds of torch and the package for an older CUDA.
  - cause: ptx-too-new
    check: the driver is older than the toolkit that built it
    fix: Update the driver, or install a wheel that holds compiled code for your GPU.
    wheel: true
  - cause: gpu-arch-not-built
    check: it holds no code for your GPU
    fix: >-
      Install a wheel that covers your GPU, or rebuild it with your compute capability in
      TORCH_CUDA_ARCH_LIST. torch's own build has to cover the GPU too.
    wheel: true
  - cause: numpy-abi-mismatch
    check: it was built for NumPy 1
    fix: Install "numpy<2", or upgrade the module; torch needs 2.3, or 2.4.1 on Windows.
  - cause: operator-not-registered
    check: its binary loads, but does not define the operator
    fix: Import the compiled module before the call, and compare the name with its TORCH_LIBRARY.
  - cause: wheel-tag-unsupported
    check: it is for another Python or platform
    fix: Install the wheel whose tags fit your interpreter; `pip debug --verbose` lists them.
    wheel: true
  - cause: wheel-metadata-mismatch
    check: its file name and its METADATA differ
    fix: >-
      Install the file by its path or URL rather than from an index, and ask its publisher to put
      the same version in both.
    wheel: true
  - cause: build-out-of-memory
    check: the compiler ran out of memory
    fix: Build with MAX_JOBS=1 or fewer GPU architectures, add memory or swap, or take a wheel.
    wheel: true
  - cause: build-host-compiler
    check: nvcc rejects the host compiler
    fix: Set CC and CXX to a compiler that the toolkit supports, or use a newer toolkit.
    wheel: true
  - cause: build-cuda-mismatch
    check: nvcc is of another CUDA than torch
    fix: >-
      Point CUDA_HOME at a toolkit of the version in torch.version.cuda, or install the torch that
      was built for your toolkit.
    wheel: true
  - cause: build-gpu-arch
    check: nvcc does not know the architecture
    fix: >-
      Use a toolkit that knows the GPU, checking which nvcc the build finds, or take that
      architecture out of TORCH_CUDA_ARCH_LIST.
    wheel: true
  - cause: not-a-wheel-mismatch
    check: the fault lies outside the extension's wheel
    fix: >-
      Another wheel will not help. Reinstall the package that fails, with its dependencies, in a
      fresh environment.

# Modules that have no CPU build, as patterns.
cuda_modules: ["*_cuda", flash_attn*, exllama*, sageattention, mamba_ssm, causal_conv1d, xformers,
               spas_sage_attn, nunchaku, nvdiffrast, tinycudann*, diff_gaussian_rasterization]

# Modules whose package does not follow from their name.
projects:
  awq_ext: autoawq-kernels
  selective_scan_cuda: mamba-ssm
  amp_C: apex
  fused_layer_norm_cuda: apex
  transformer_engine_extensions: transformer-engine
  MinkowskiEngineBackend: minkowskiengine
