# The errors that `doctor` and failed cells know. A line counts for the first rule that fits it.
# docs/reference/doctor-rules.md explains the keys. In a pattern, a space stands for any white space
# or none, and each repeat after which a match can still fail has a bound.
rules:
  # Messages that programs print and then carry on from.
  - name: optional-part
    pattern: 'cannot find -l(?:aio|cufile)|LNK1181.{0,80}(?:aio|cufile)\.lib|libcufile\.so.{0,20}undefined reference
      |Error caught was: No module named|Could not load dynamic library ''|FFmpeg version \d:
      |lib(?:avutil|avcodec|avdevice)\.so[.\d]{0,4}: cannot open|_ld: warning:|compiler_compat/ld: .{0,200}(?:libcufile|undefined reference to .(?:dl|shm_|std::))
      |Failed to load library libonnxruntime_providers|libnvinfer[\w.]{0,20}: cannot open'
    severity: aside
    causes: unknown
    meaning: an optional part is missing, which is often harmless

  # Installing.
  - name: wheel-tags
    pattern: '(?<![\w.+-])(?<named>\w{1,80})-[\w.+-]{1,250}\.whl is not a supported wheel
      |is not a supported wheel on this platform|no wheels with a matching Python
      |(?:wheel|dependency) is (?:not compatible|incompatible) with the current (?:platform|Python)'
    causes: wheel-tag-unsupported
    meaning: the wheel's tags are for another Python or platform
    source: https://github.com/McGill-NLP/nano-aha-moment/issues/3
  - name: wheel-metadata
    pattern: 'has (?:inconsistent|different) version|Wheel version does not match filename
      |metadata version .{1,80} does not match'
    causes: wheel-metadata-mismatch
    meaning: the version in the wheel's file name differs from the one inside it
    source: https://github.com/mjun0812/flash-attention-prebuild-wheels/issues/55
  - name: triton-on-windows
    pattern: '(?:No matching distribution found for|satisfies the requirement|Distribution) triton\b(?!-)
      |triton\S{0,20} has no wheels with a matching platform'
    unless: {os: linux|macos}
    causes: no-distribution-for-platform
    project: triton
    meaning: triton has releases for Linux only
    fix:
      - when: {os: windows}
        say: Install triton-windows, and take triton out of the requirements.
        run: ["{pip} {triton}"]
      - unless: {os: windows}
        say: On Windows, install triton-windows, and take triton out of the requirements.
        run: ["{pip} triton-windows"]
    source: https://github.com/khanfar/DeepSeek-V3-Windows-Installation-Guide/issues/3
  - name: no-wheel-for-this-platform
    pattern: 'Distribution (?<wanted>[\w.-]{1,80})==.{1,200}can''t be installed because(?!.{0,200}Python)
      |(?<![\w.-])(?<wanted>[A-Za-z][\w.-]{0,80})(?:[=<>]=?[\w.+]{1,30})? has no wheels with a matching platform'
    unless: {text: 'You''re using CPython|manylinux_2_\d\d\w{0,12}\), but'}
    causes: no-distribution-for-platform
    project: "{wanted}"
    meaning: that release of {wanted} has no wheel for this platform
    fix: [{use: cuda-torch, when: {wanted: ^torch$}}]
    source: https://github.com/index-tts/index-tts/issues/556
  - name: torch-not-on-this-index
    pattern: &no-distribution '(?:satisfies the requirement|No matching distribution found for) (?<wanted>[A-Za-z][\w.-]{0,80})
      (?:==(?<wanted_version>\d[\d.]{0,12})(?:\+(?<wanted_build>cu\d{2,3}|cpu))?)?
      |Distribution (?<wanted>[\w.-]{1,80})==.{1,200}can''t be installed because
      |(?<![\w.-])(?<wanted>[A-Za-z][\w.-]{0,80})(?:[=<>]=?[\w.+]{1,30})? has no wheels with a matching platform'
    when: {wanted: '^torch(vision|audio)?$'}
    causes: no-distribution-for-platform wheel-tag-unsupported not-a-wheel-mismatch
    project: "{wanted}"
    meaning: that index has no such {wanted} for this Python and platform
    fix:
      - say: Builds with a label are only on PyTorch's own index.
        run: ["{pip} {wanted}=={wanted_version}+{wanted_build} --extra-index-url https://download.pytorch.org/whl/{wanted_build}"]
      - say: Take torch {new_torch}, which has a build for this Python, or use the Python that the pinned one was released for.
        run: ["{change_torch}"]
    source: https://github.com/visualbruno/ComfyUI-Trellis2/issues/131
  - name: nothing-for-this-os
    pattern: *no-distribution
    when: {os: windows|macos, wanted: '^(triton|vllm|nvidia-|flashinfer|bitsandbytes|xformers|deepspeed|spconv-|decord|uvloop)'}
    causes: no-distribution-for-platform
    project: "{wanted}"
    meaning: "{wanted} has no such release for this OS"
    source: https://github.com/ELS-RD/kernl/issues/149
  - name: not-for-this-os
    pattern: '(?<![\w-])(?<named>[A-Za-z][\w-]{1,40}) (?:only supports Linux|(?:is not supported|does not (?:run|work)) on (?:Windows|macOS)|does not support (?:Windows|macOS))'
    when: {os: windows|macos, text: 'subprocess-exited|Failed building wheel'}
    unless: {named: '(?i)^(it|this|that|which|compile|triton|async_io|aio|redirects|are)$'}
    severity: aside
    causes: no-distribution-for-platform
    meaning: the project says that it is not for this system
    source: https://github.com/vllm-project/vllm/issues/13518
  - name: no-distribution
    pattern: *no-distribution
    severity: consequence
    causes: no-distribution-for-platform wheel-tag-unsupported not-a-wheel-mismatch
    project: "{wanted}"
    meaning: the index has no such {wanted} for this Python and platform
    source: https://github.com/vllm-project/vllm/issues/6622
  - name: conflicting-pins
    pattern: 'have conflicting dependencies|ResolutionImpossible'
    severity: consequence
    unless: {text: 'Could not find a version'}
    causes: dependency-version-mismatch
    meaning: the requirements ask for versions that exclude each other
    fix:
      - say: Leave the version of {project} open, so that the installer can take the one for your torch.
        run: ["{pip} {requested} torch=={torch}"]
      - {say: Loosen one of the pins that the message lists.}
    source: https://github.com/facebookresearch/xformers/issues/1374
  - name: long-path
    pattern: 'Windows Long Path support|WinError 206|[Ff]ilename too long|Filename longer than 260
      |No such file or directory: ''[A-Z]:\\[^''\n]{257,600}|fatal error C1083: Cannot open compiler generated file: '''''
    causes: windows-path-too-long
    meaning: a path is longer than the 260 characters that Windows allows by default
    source: https://github.com/Dao-AILab/flash-attention/issues/1607
  - name: download-by-the-build-script
    pattern: '<urlopen error|Remote end closed connection without response|retrieval incomplete|error: \[Errno 1(?:04|10)\]'
    when: {text: 'Guessing wheel URL'}
    causes: not-a-wheel-mismatch
    meaning: the build script downloads a wheel from GitHub, which it could not reach
    fix:
      - say: Set HTTPS_PROXY and install again, or fetch this wheel on another machine and install the file.
        run: ['{pip} --no-deps "{guessed_wheel}"']
      - {say: "Compile it, which downloads nothing.", run: ["{force_build}", "{retry}"]}
    source: https://github.com/state-spaces/mamba/issues/534
  - name: renamed-wheel
    pattern: '\.whl is not a valid wheel filename|Invalid wheel filename|The wheel filename .{1,300} is invalid'
    causes: not-a-wheel-mismatch
    meaning: the file was renamed, as a browser does with a second download
    fix: [{say: "Give the file its published name again, in which the installer reads its version and tags."}, {use: wheel}]
  - name: damaged-wheel
    pattern: 'Wheel ''(?<wanted>[\w.-]{1,80})'' located at .{1,400} is invalid'
    causes: not-a-wheel-mismatch
    project: "{wanted}"
    meaning: the file is no whole archive; its download was cut short, or saved a web page
    fix: [{use: wheel}, {say: "Download it again, by the link to the file itself."}]
  - name: python-too-old-or-new
    pattern: 'Package ''(?<wanted>[\w.-]{1,80})'' requires a different Python: [\d.]{1,12} not in ''(?<python_range>[\d.,<>=!~*\s]{1,60})'''
    causes: wheel-tag-unsupported
    project: "{wanted}"
    meaning: this release needs Python {python_range}
    fix: [{use: wheel}, {say: Make an environment with such a Python., run: ['uv venv --python "{python_range}"']}]
  - name: other-file-system
    pattern: 'Invalid cross-device link'
    when: {text: 'Guessing wheel URL|\.whl'}
    causes: not-a-wheel-mismatch
    meaning: the build script downloaded a wheel, and cannot move it to pip's cache on another file system
    fix: [{say: Install without pip's cache., run: ["{pip} --no-cache-dir --no-build-isolation {target}"]}, {use: wheel}]
    source: https://github.com/Dao-AILab/flash-attention/issues/2213

  # The build script.
  - name: isolated-build
    pattern: &no-torch 'No module named ["'']?torch["'']?(?![\w.])|Unable to pre-compile ops without torch
      |Unable to import torch, pre-compiling|requires PyTorch.{0,60}couldn''t find the module
      |Error: .{0,80}?\b(?:(?:Py)?[Tt]orch (?:must be installed|is not installed|(?:was )?not found|is required to build)|[Ii]nstall (?:Py)?[Tt]orch (?:first|before))'
    when: {text: 'pip-build-env|build_meta\.py|build.isolation|build dependenc|requirements to build|[Bb]uild backend|setup\.py|subprocess-exited|(?:pip3?|uv|poetry) (?:install|add|sync)(?! torch)'}
    unless: {line: 'Unable to import torch'}
    causes: build-isolation
    meaning: the build script imports torch, which its environment lacks
    source: https://github.com/astral-sh/uv/issues/5040
  - name: no-torch
    pattern: *no-torch
    severity: aside
    causes: build-isolation not-a-wheel-mismatch
    project: torch
    meaning: torch is not installed, or an isolated build hides it
    fix: [{when: {cause: not-a-wheel}, say: Install torch for the interpreter that runs the program., run: ["{pip} torch {pair_index}"]}]
    source: https://github.com/Dao-AILab/flash-attention/issues/253
  - name: setuptools-removed-it
    pattern: 'No module named ''?(?:pkg_resources|distutils\.msvc|setuptools\.(?:command\.test|extern))
      |cannot import name ''\w{1,40}'' from ''(?:pkg_resources|setuptools)|module ''(?:setuptools\._)?distutils[\w.]{0,30}'' has no attribute
      |canonicalize_version\(\) got an unexpected|Error: Invalid dash-separated|use_2to3 is invalid
      |extras_require'' must be a dictionary|project\.license.{0,40}must be valid exactly
      |(?:spawn|__init__)\(\) (?:got an unexpected keyword argument ''dry_run|takes from 1 to 3 positional arguments but 4)'
    causes: build-setuptools
    meaning: the script needs something that this release of setuptools lacks
    source: https://github.com/pypa/setuptools/issues/4385
  - name: setuptools-before-this-python
    pattern: 'module ''pkgutil'' has no attribute ''ImpImporter|No module named ''distutils'''
    causes: build-setuptools
    meaning: this Python has dropped something that an old or absent setuptools relies on
    source: https://github.com/thuml/TimeXer/issues/8
    fix: [{say: Install a setuptools that knows this Python., run: ['{pip} --upgrade "setuptools>=69,<80" wheel', "{retry}"]}]
  - name: undeclared-build-requirement
    pattern: 'No module named ''(?<requirement>packaging|wheel|psutil|setuptools(?:_scm)?|Cython|numpy|pybind11|pip)''
      |invalid command ''bdist_(?<requirement>wheel)'
    when: {text: 'pip-build-env|build_meta\.py|setup\.py|subprocess-exited|[Bb]uild backend'}
    unless: {line: 'Failed to initialize NumPy'}
    causes: build-isolation build-tool-missing build-setuptools not-a-wheel-mismatch
    meaning: the build script imports {requirement}, which its environment lacks
    fix:
      - say: Install what the script imports, and build without isolation.{where}
        run: ["{pip} {requirement} setuptools wheel packaging ninja psutil", "{pip} --no-build-isolation {target}"]
    source: https://github.com/jhc13/taggui/issues/210
  - name: cpu-torch-finds-no-toolkit
    pattern: &no-toolkit 'CUDA_HOME (?:environment variable )?(?:is not set|does not exist|not (?:set|found))
      |No such file or directory: ''[^''\n]{0,200}nvcc(?:\.exe)?''|nvcc(?:\.exe)?''?: (?:(?:command )?not found|No such file)
      |nvcc (?:was )?not found|(?:[Cc]ould not|[Cc]annot|[Uu]nable to) find (?:nvcc|CUDA_HOME|CUDA installation|the nvcc)
      |No CUDA toolkit found|CUDA was not found on the system|name ''bare_metal_version'' is not defined
      |No CMAKE_CUDA_COMPILER could be found|Could (?:NOT|not) find CUDA(?:Toolkit)?\b|CUDA_TOOLKIT_ROOT_DIR not found
      |''nvcc'' is not recognized|The nvcc binary could not be located|Failed to find nvcc|FindCUDA says CUDA version is \(
      |cuda_dir \+ "/bin/nvcc.{0,80}\n.{0,200}\n?TypeError: unsupported operand'
    when: {cuda: ^cpu$}
    unless: {os: macos, text: 'nvcc was not found'}
    causes: cpu-torch-cuda-wheel build-no-toolkit
    meaning: the build finds no CUDA toolkit, and a CPU build of torch never looks for one
    source: https://github.com/IDEA-Research/Grounded-Segment-Anything/issues/15
  - name: no-toolkit
    pattern: *no-toolkit
    causes: build-no-toolkit
    meaning: the build finds no nvcc
    source: https://github.com/Dao-AILab/flash-attention/issues/1736
  - name: part-of-the-toolkit
    pattern: '\b(?<tool>cicc|ptxas|fatbinary|cudafe\+\+|nvlink): (?:command )?not found'
    causes: build-no-toolkit
    meaning: nvcc finds no {tool}, because it is a link from another folder or its toolkit is not whole
  - name: toolkit-too-old
    pattern: 'only supported on CUDA (?<least_toolkit>\d\d(?:\.\d)?) and above
      |CUDA (?:version )?(?<least_toolkit>\d\d\.\d)\+? or (?:higher|newer|later|above) is required
      |(?:requires|needs) CUDA (?:>=|version)? (?<least_toolkit>\d\d\.\d)(?:\+| or (?:higher|newer|later|above))
      |Value ''c\+\+(?:17|20)'' is not defined for option ''std''|nvcc fatal : Unknown option ''-{0,2}(?:threads|generate-dependencies-with-compile)'
    causes: build-toolkit-too-old
    meaning: the nvcc that the build found is older than the package needs
    source: https://github.com/openai/consistency_models/issues/23
  - name: isolated-torch-of-another-cuda
    pattern: &other-cuda 'detected CUDA version \((?:[\d.]{1,9}|%s)\) mismatches(?:[^(]{1,80}\((?:[\d.]{1,9}|%s)\))?
      |version of Cuda that does not match the version used to compile
      |Installed CUDA version [\d.]{1,9} does not match the version torch'
    when: {text: 'pip-build-env|[/\\]builds-v\d|was included because|problem with the package or the build environment'}
    unless: {text: 'install .{0,200}--no-build-isolation'}
    causes: build-cuda-mismatch
    meaning: nvcc is of another CUDA version than the torch that the isolated build fetched for itself
    fix:
      - say: Build against your own torch.{where}
        run: ["{pip} setuptools wheel packaging ninja", "{pip} --no-build-isolation {target}"]
      - {use: wheel-not-build}
      - {use: toolkit}
    source: https://github.com/state-spaces/mamba/issues/772
  - name: toolkit-of-another-cuda
    pattern: *other-cuda
    causes: build-cuda-mismatch
    meaning: nvcc is of another CUDA version than torch
    source: https://github.com/rusty1s/pytorch_sparse/issues/189
  - name: no-gpu-to-build-for
    pattern: 'arch_list\[-1\] \+= ''\+PTX|No GPUs found\. Please specify the target|Unknown compute capability\. Specify the target
      |No target compute capabilities'
    causes: build-gpu-arch not-a-wheel-mismatch cpu-torch-cuda-wheel
    meaning: the build sees no GPU, so it does not know which architectures to compile for
    fix:
      - when: {cause: gpu-arch|not-a-wheel}
        say: Name the architectures, as those of your GPUs.{where}
        run: ['export TORCH_CUDA_ARCH_LIST="7.5;8.0;8.6+PTX"', "{for_gpu}", "{retry}"]
    source: https://github.com/pytorch/ort/pull/95
  - name: compiler-in-another-language
    pattern: 'UnicodeDecodeError: ''[\w-]{1,12}'' codec can''t decode'
    when: {traceback: 'SUBPROCESS_DECODE_ARGS|compiler_info\.decode|get_compiler_abi_compat|check_compiler_abi|_is_msvc_cl'}
    causes: not-a-wheel-mismatch
    meaning: torch cannot read the compiler's messages, which are not in English
    fix:
      - say: Add the English language pack in the Visual Studio Installer, and have the compiler use it.
        run: [export VSLANG=1033, "{retry}"]
      - {use: wheel-not-build}
    source: https://github.com/pytorch/pytorch/issues/63584
  - name: visual-studio-prompt
    pattern: 'VC environment is activated but DISTUTILS_USE_SDK is not set'
    causes: not-a-wheel-mismatch build-tool-missing
    meaning: torch refuses to build in Visual Studio's prompt unless DISTUTILS_USE_SDK is set
    fix: [{say: Set it., run: [export DISTUTILS_USE_SDK=1, "{retry}"]}]
    source: https://github.com/Megvii-BaseDetection/cvpods/issues/108
  - name: deepspeed-operator
    pattern: 'Unable to pre-compile (?!ops )\w'
    causes: build-missing-dev-files no-distribution-for-platform build-source-incompatible
    project: deepspeed
    meaning: DeepSpeed was told to compile an operator whose libraries this system lacks
    fix: [{say: Leave the operators to be compiled when they are used., run: [export DS_BUILD_OPS=0, "{pip} --no-build-isolation deepspeed"]}]
    source: https://github.com/deepspeedai/DeepSpeed/issues/3211
  - name: no-ninja-or-cmake
    pattern: '(?<tool>Ninja|ninja) is required to (?:load|build)|No such file or directory: ''(?<tool>ninja|cmake)''
      |(?<tool>CMake) must be installed|(?:[Cc]annot|[Cc]ould not) find (?<tool>CMake) executable|\b(?<tool>ninja|cmake): (?:command )?not found'
    causes: build-tool-missing
    meaning: the build needs {tool}, which is not on PATH
    fix: [{say: "Install it, and activate the environment so that its programs are on PATH.", run: ["{pip} ninja cmake"]}]
    source: https://github.com/sicxu/Deep3DFaceRecon_pytorch/issues/35
  - name: no-compiler
    pattern: 'Microsoft Visual C\+\+ [\d.]{1,6} (?:or greater )?is required|''where'', ''cl''\]'' returned non-zero|Failed to find C compiler
      |Cannot find compiler ''cl\.exe''|Compiler: cl is not found|MSVC is required to load|Could not (?:locate a supported Microsoft Visual|find MSVC)
      |No working C\+\+ compiler found|''which'', ''[cg]\+\+''\]'' returned non-zero|No CMAKE_C(?:XX)?_COMPILER could be found
      |command ''(?:[\w/-]{0,60})(?:gcc|[cg]\+\+|cl\.exe)'' failed: (?:No such file|None)|unable to execute ''[\w/-]{0,60}(?:gcc|[cg]\+\+)'': No such
      |No such file or directory: ''(?:gcc|cc|[cg]\+\+)''|\b(?:gcc|[cg]\+\+): (?:(?:command )?not found|No such file)|execute ''cc1plus'': execvp
      |Error checking compiler version for cl: \[WinError 2\]|Unable to find (?:vcvarsall|a compatible Visual Studio)'
    unless: {text: 'cl\.exe.{0,3} failed with exit'}
    causes: build-tool-missing
    meaning: the build finds no C++ compiler
    fix:
      - {use: release, when: {os: windows, line: Failed to find C compiler}}
      - {use: compiler}
      - {use: wheel-not-build, unless: {compiled_on_demand: known}}
    source: https://github.com/rosinality/stylegan2-pytorch/issues/216

  # The compilers.
  - name: out-of-memory
    pattern: 'Killed signal terminated program|internal compiler error: Killed|virtual memory exhausted
      |(?:cc1plus|LLVM ERROR): out of memory|(?:error|fatal) C10(?:60|02)|died due to signal 9|FAILED: \[code=137\]
      |[Cc]atastrophic error\s{0,3}: out of memory|unable to execute command: Killed'
    causes: build-out-of-memory
    meaning: the compiler ran out of memory
    source: https://github.com/NVlabs/nvdiffrast/issues/183
  - name: killed
    pattern: '(?:^\x20{0,12}|\d\s)Killed\b(?!\s[a-z])'
    when: {text: 'nvcc|cc1plus|cicc|ninja|build_ext|Building wheel'}
    causes: build-out-of-memory
    meaning: the compiler was killed, as happens when it runs out of memory
    source: https://github.com/NVlabs/nvdiffrast/issues/183
  - name: host-compiler
    pattern: 'unsupported (?:GNU|Microsoft Visual Studio|clang) version|STL100\d: Unexpected compiler version
      |(?:greater|less) than the (?:maximum|minimum) required version by CUDA|with a too old version of GCC
      |std_function\.h.{1,30}parameter packs not expanded|identifier "_Float(?:32|64|128)x?" is undefined
      |unrecognized command.line option .{1,3}-std=(?:c|gnu)\+\+(?:14|17|20)|''cudafe\+\+'' died with status 0xC0000005'
    causes: build-host-compiler
    meaning: the host compiler's version does not suit the toolkit or torch
    source: https://github.com/pytorch/vision/pull/8492
  - name: glibc-newer-than-toolkit
    pattern: 'exception specification is incompatible with that of previous function "(?:cospi|sinpi|rsqrt)'
    causes: build-source-incompatible build-host-compiler build-toolkit-too-old
    meaning: the toolkit's math headers clash with those of glibc 2.41 and newer
    fix:
      - say: Build with conda-forge's compiler, which brings the headers of an older glibc.{where}
        run: ["{conda} -c conda-forge gxx={newest_gcc} sysroot_linux-64=2.28", "export CC={conda_home}/bin/gcc CXX={conda_home}/bin/g++", "{retry}"]
    source: https://github.com/opencv/opencv/issues/27111
  - name: old-cxx-standard
    pattern: '(?:You need )C\+\+(?<standard>\d\d) to compile PyTorch|C\+\+(?<standard>\d\d) or later compatible compiler is required'
    causes: build-source-incompatible
    meaning: torch's headers need C++{standard}, and the package asks for an older standard
    fix:
      - when: {published: known}
        say: Let wheelyard build it, which raises the standard to the one that torch needs.
        run: ["wheelyard install {project} --build --env {interpreter}"]
      - say: Raise the standard in its source folder, and build there.
        run: ['sed -i -E "s/c\+\+1[147]/c++{standard}/g" setup.py', "{pip} --no-build-isolation ."]
    source: https://github.com/state-spaces/mamba/pull/1000
  - name: ptxas-of-triton
    pattern: &unknown-gpu 'Value ''sm_(?<sm>\d{2,3})[af]?'' is not defined for option ''gpu-(?:name|architecture)''
      |Unsupported gpu architecture(?: ''(?:compute|sm)_(?<sm>\d{2,3}))?|Unknown CUDA arch \((?:(?<capability>\d{1,2}\.\d))?'
    when: {text: '(?i)triton', line: gpu-name}
    causes: build-gpu-arch
    project: triton
    meaning: the ptxas that comes with triton does not know this GPU
    fix:
      - say: Make triton use the ptxas of a toolkit of CUDA {gpu_min_cuda} or newer.
        unless: {os: windows}
        run: ["export TRITON_PTXAS_PATH={toolkit_home}/bin/ptxas"]
      - {use: gpu-torch}
    source: https://github.com/triton-lang/triton/issues/8539
  - name: architecture-unknown-to-torch
    pattern: *unknown-gpu
    when: {line: Unknown CUDA arch}
    causes: build-gpu-arch
    meaning: this torch does not know that GPU architecture
    fix:
      - say: Build for an architecture that it knows, with PTX for newer GPUs.{where}
        run: ["export TORCH_CUDA_ARCH_LIST={older_arch}+PTX", "{retry}"]
      - {use: gpu-torch}
    source: https://github.com/OpenBMB/BMTrain/issues/83
  - name: architecture-dropped
    pattern: *unknown-gpu
    when: {sm: '<75'}
    unless: {toolkit: '<9'}
    causes: build-gpu-arch
    set: {capability: "{gpu_capability}"}
    meaning: the build asks for an old GPU architecture, which this toolkit has dropped
    fix:
      - say: Build for newer architectures only. If its build script names sm_{sm} itself, delete that there.{where}
        run: ['export TORCH_CUDA_ARCH_LIST="7.5;8.0;8.6+PTX"', "{retry}"]
      - {use: wheel-not-build}
    source: https://github.com/erikwijmans/Pointnet2_PyTorch/issues/180
  - name: architecture-unknown-to-nvcc
    pattern: *unknown-gpu
    causes: build-gpu-arch
    meaning: the toolkit does not know that GPU architecture
    fix:
      - {use: toolkit}
      - say: Build for an architecture that this toolkit knows, with PTX for newer GPUs.{where}
        run: ["export TORCH_CUDA_ARCH_LIST={older_arch}+PTX", "{retry}"]
      - {use: wheel-not-build}
    source: https://github.com/erikwijmans/Pointnet2_PyTorch/issues/91

  - name: header-of-another-torch
    pattern: &missing-file 'error : (?<needed_file>[\w./+-]{1,200}): (?:No such file|[^\x00-\x7f])|error: ''(?<needed_file>[\w./+-]{1,200})'' file not found
      |include file:? ''(?<needed_file>[\w./+-]{1,200})''|include file (?<needed_file>[\w./+-]{1,200}\.h) not found
      |C1083: [^\n"'']{0,60}["''](?<needed_file>[\w./+-]{1,200}\.(?:h|hpp|cuh))["'']
      |(?:cannot|could not) open source file "(?<needed_file>[\w./+-]{1,200})"|cannot find -l(?<needed_file>[\w+.-]{1,60})
      |LNK1(?:104|181): [^\n"'']{0,60}["''](?<needed_file>[\w.+-]{1,60})\.lib|(?<needed_file>libcuda\.so) cannot found'
    when: {needed_file: '^(THC?|ATen|c10|caffe2)/|^torch/(?!extension|torch\.h)'}
    causes: build-source-incompatible
    meaning: the source includes {needed_file}, which this torch does not have
    fix:
      - {use: wheel-not-build}
      - when: {needed_file: ^TH}
        say: Take a newer source, which no longer uses THC; or build against torch 1.10, the last that has it, on Python 3.9 or older.
        run: ["{pip} torch==1.10.1 torchvision==0.11.2", "{retry}"]
      - unless: {needed_file: ^TH}
        say: The source is written for a newer torch. Upgrade torch, or check out an older release of the source.
        run: ["{pip} --upgrade torch {pair_index}", "{retry}"]
    source: https://github.com/open-mmlab/mmcv/issues/1582
  - name: python-headers
    pattern: *missing-file
    when: {needed_file: '^(Python\.h|pyconfig\.h|python3[\d.]*)$'}
    causes: build-missing-dev-files
    meaning: Python's development files are missing
    fix:
      - when: {os: windows}
        say: >-
          An embedded Python has no headers. Copy the folders "include" and "libs" of a full Python of the
          same version to the folder of its python.exe.
        run:
          - uv python install {python_minor} --install-dir full-python
          - 'cmd /c "for /d %d in (full-python\cpython-*) do (xcopy /e /i /y %d\include {prefix}\include & xcopy /e /i /y %d\libs {prefix}\libs)"'
      - when: {os: windows}
        unless: {python: known, prefix: known}
        say: Copy the folders "include" and "libs" of a full Python of the same version to the folder of python.exe.
      - {unless: {os: windows}, say: Install them., run: ["sudo apt-get install -y python{python_minor}-dev"]}
      - {unless: {os: windows, python: known}, say: Install them., run: [sudo apt-get install -y python3-dev]}
    source: https://github.com/daydreamlive/scope/issues/84
  - name: driver-link-library
    pattern: *missing-file
    when: {needed_file: '^(lib)?cuda(\.so)?$'}
    unless: {os: windows}
    causes: build-missing-dev-files
    meaning: the linker finds no libcuda.so; the driver installs only libcuda.so.1
    fix:
      - say: Link against the toolkit's stub.
        unless: {line: cannot found}
        run: ["export LIBRARY_PATH={toolkit_home}/lib64/stubs:$LIBRARY_PATH"]
      - say: Give the driver's library the name that the linker looks for.
        run: ['sudo ln -s "$(ldconfig -p | awk ''/libcuda.so.1 .*64/ { print $NF; exit }'')" /usr/lib/libcuda.so', sudo ldconfig]
    source: https://github.com/triton-lang/triton/pull/1981
  - name: cudnn-or-nccl-headers
    pattern: *missing-file
    when: {needed_file: '^(cudnn|nccl)\w*(\.h)?$'}
    unless: {os: windows}
    causes: build-missing-dev-files
    meaning: the build does not find {needed_file}, which is not part of the toolkit
    fix:
      - say: Point the build at the copy that came with torch.{where}
        run:
          - 'export NVIDIA=$({interpreter} -c "import nvidia; print(list(nvidia.__path__)[0])")'
          - export CUDNN_PATH=$NVIDIA/cudnn CPATH=$NVIDIA/cudnn/include:$NVIDIA/nccl/include:$CPATH
          - "{retry}"
    source: https://github.com/NVIDIA/TransformerEngine/issues/918
  - name: conda-link-libraries
    pattern: *missing-file
    when: {needed_file: '^(cudart|curand|cublas|nvrtc)\w*$', in_conda: known}
    unless: {os: windows}
    causes: build-missing-dev-files
    meaning: the linker does not find lib{needed_file}; conda keeps it in lib, and torch looks in lib64
    source: https://github.com/deepspeedai/DeepSpeed/issues/3929
    fix:
      - say: Install the toolkit's libraries, and tell the linker where they are.
        run: ["{conda} -c conda-forge cuda-libraries-dev cuda-version={new_toolkit}", "export LIBRARY_PATH={conda_home}/lib:$LIBRARY_PATH", "{retry}"]
  - name: header-of-a-newer-toolkit
    pattern: *missing-file
    when: {needed_file: '^cuda_(fp[468]|bf16)\.h$'}
    causes: build-toolkit-too-old build-missing-dev-files build-source-incompatible
    meaning: the toolkit that the build found lacks {needed_file}
    source: https://github.com/NVIDIA/FasterTransformer/issues/419
  - name: toolkit-headers
    pattern: *missing-file
    when: {needed_file: '^(cu(da|blas|sparse|solver|rand|fft)\w*(\.h)?$|thrust/|cub/|nv/target|crt/|cuda/|nvrtc|nvToolsExt|nvtx3/)'}
    causes: build-missing-dev-files
    meaning: the CUDA toolkit that the build found is not whole; it lacks {needed_file}
    fix:
      - when: {in_conda: known}
        unless: {os: windows, cuda: '<12'}
        say: Install the whole toolkit, and show the compiler its headers.{where}
        run:
          - "{conda} -c conda-forge cuda-toolkit={new_toolkit}"
          - export CUDA_HOME={conda_home} CPATH={conda_home}/targets/x86_64-linux/include:$CPATH
          - "{retry}"
      - {use: toolkit}
      - {use: wheel-not-build}
    source: https://github.com/facebookresearch/maskrcnn-benchmark/issues/685
  - name: header-of-the-compiler
    pattern: *missing-file
    when: {needed_file: '^(filesystem|optional|variant|string_view|span|concepts|charconv)$'}
    causes: build-host-compiler
    meaning: the host compiler is too old to have <{needed_file}>
    source: https://github.com/NVlabs/tiny-cuda-nn/issues/385
  - name: missing-file
    pattern: *missing-file
    causes: build-missing-dev-files
    meaning: a header or library is missing
    source: https://github.com/graphdeco-inria/gaussian-splatting/issues/645

  - name: tensor-type
    pattern: '(?:no suitable conversion function from|cannot convert) .{1,3}const at::DeprecatedTypeProperties'
    causes: build-source-incompatible
    meaning: the source passes tensor.type() where torch 2.6 and later need tensor.scalar_type()
    fix:
      - say: Change those calls in its source folder, and build there.
        run:
          - 'grep -rlE "AT_DISPATCH" --include=*.cu --include=*.cpp --include=*.h . | xargs sed -i -E "s/\.type\(\), *(\"|$)/.scalar_type(), \1/"'
          - "{pip} --no-build-isolation ."
      - {use: wheel-not-build}
    source: https://github.com/66RING/tiny-flash-attention/pull/15
  - name: hidden-kernel-template
    pattern: 'hidden symbol .{1,600}isn.t defined'
    when: {text: cudafe1}
    causes: build-source-incompatible
    meaning: CUDA 13 no longer lets one file launch a kernel template that another defines
    fix:
      - say: Restore the old linkage.{where}
        run: [export NVCC_APPEND_FLAGS=-static-global-template-stub=false, "{retry}"]
      - {use: wheel-not-build}
    source: https://github.com/facebookresearch/pytorch3d/issues/1998
  - name: compiled-autograd-under-msvc
    pattern: 'compiled_autograd\.h\(\d{1,5}\): error C2872'
    causes: build-source-incompatible
    meaning: this header of torch does not compile under nvcc with MSVC, unless USE_CUDA is defined
    fix:
      - {use: wheel-not-build}
      - {say: "Define USE_CUDA, which leaves that code out.{where}", run: [export NVCC_APPEND_FLAGS=-DUSE_CUDA, "{retry}"]}
    source: https://github.com/thu-ml/SageAttention/issues/228

  # The first error of GCC, Clang, nvcc, MSVC or a linker, which causes the rest.
  - name: missing-standard-include
    pattern: &compiler-error '^\x20{0,20}(?!collect2|\S{0,200}: error: (?:linker command|unrecognized arguments|argument|the following)
      |.{0,300}?(?:-laio|cufile|aio\.lib)|\S{1,200}\.py:|(?!cl:|ld:)\w{1,40}:\s)(?=\S{1,1000}+(?<=:)\x20(?:fatal\x20|catastrophic\x20)?error\b
      |.{1,300}?\)\x20?:\x20(?:fatal\x20|catastrophic\x20)?error(?:\x20[A-Z#]|\x20?:)|.{1,300}?:\x20(?:fatal\x20)?error\x20LNK
      |(?:nvcc|ptxas|nvlink)\x20{1,4}(?:fatal|error)|cl\x20?:.{0,30}\x20D8\d{3}|ptxas\x20.{1,300};\x20(?:error|fatal)
      |.{0,1000}?:\x20(?:undefined\x20reference\x20to|multiple\x20definition\x20of)).{1,2000}'
    first: true
    when: {line: 'FLT_MAX|\bu?int(?:8|16|32|64|ptr)_t\W{1,3} (?:is undefined|does not name|has not been|was not declared|in namespace|is not a member)|no member "uintptr_t'}
    severity: consequence
    causes: build-source-incompatible
    meaning: the source relies on a standard header that newer compilers no longer include for it
    fix:
      - say: Include the headers from the command line.{where}
        run: ['export NVCC_APPEND_FLAGS="-include cstdint -include cfloat"', "{retry}"]
    source: https://github.com/camenduru/simple-knn/pull/4
  - name: instruction-of-a-newer-gpu
    pattern: *compiler-error
    first: true
    when: {line: 'tmpxft.*requires \.target sm_'}
    severity: consequence
    causes: build-gpu-arch
    meaning: the source uses an instruction that one of the requested architectures lacks
    source: https://github.com/vllm-project/vllm/issues/1070
    fix:
      - say: Build for recent architectures only. On an older GPU it cannot run.{where}
        run: ['export TORCH_CUDA_ARCH_LIST="8.0;8.6;8.9;9.0+PTX"', "{retry}"]
  - name: feature-of-a-newer-gpu
    pattern: *compiler-error
    first: true
    when: {line: 'requires \.target|not supported on \.target|identifier "(?:__h\w+|__nv_\w+|\w*bfloat16\w*|__dp4a|__shfl\w+|atomic\w+)" is undefined|function "atomicAdd"|only supported for sm_'}
    severity: consequence
    causes: build-gpu-arch build-source-incompatible build-toolkit-too-old
    meaning: the source uses something that one of the architectures, or the toolkit, lacks
    source: https://github.com/kijai/ComfyUI-HunyuanVideoWrapper/issues/465
    fix:
      - when: {cause: gpu-arch}
        say: Build for recent architectures only.{where}
        run: ['export TORCH_CUDA_ARCH_LIST="8.0;8.6+PTX"', "{for_gpu}", "{retry}"]
  - name: error-in-the-compilers-headers
    pattern: *compiler-error
    first: true
    when: {line: '/include/c\+\+/|/usr/include/|/lib/gcc/|MSVC[/\\]|Windows Kits|internal compiler error|pybind11[/\\](?:detail[/\\]\.\.[/\\])?cast\.h'}
    severity: consequence
    causes: build-host-compiler build-source-incompatible
    meaning: the error lies in a header that nvcc often cannot read with another host compiler than its own
    source: https://github.com/davisking/dlib/issues/2808
  - name: error-of-a-tool
    pattern: *compiler-error
    first: true
    when: {line: '^(?:nvcc|ptxas|nvlink) |^(?!cl:)[\w+/.-]{1,80}: (?:fatal )?error|#error'}
    severity: consequence
    causes: build-source-incompatible build-host-compiler build-toolkit-too-old not-a-wheel-mismatch
    meaning: this is the build's first error
    source: https://github.com/SystemPanic/flashinfer-windows/issues/6
  - name: source-does-not-compile
    pattern: *compiler-error
    first: true
    severity: consequence
    causes: build-source-incompatible
    meaning: the source does not compile or link with this torch, toolkit or compiler
    source: https://github.com/flashinfer-ai/flashinfer/pull/4763

  # Loading, on Linux.
  - name: executable-stack
    pattern: 'cannot enable executable stack as shared object requires'
    causes: not-a-wheel-mismatch
    meaning: the library asks for an executable stack, which glibc refuses since 2.41
    fix:
      - {say: "Allow it, for this shell.", run: [export GLIBC_TUNABLES=glibc.rtld.execstack=2]}
      - {say: "Take a newer release, which is linked without it.", unless: {project: ^torch$}, run: ["{pip} --upgrade {project}"]}
    source: https://github.com/conda-forge/pytorch-cpu-feedstock/issues/350
  - name: static-tls
    pattern: '(?:(?<![^\s''"(])(?<late_library>/\S{1,600}\.so[.\d]{0,12}): )?cannot (?:allocate memory in static TLS block|load any more object with static TLS)'
    causes: not-a-wheel-mismatch
    meaning: the library was loaded too late to get its thread-local storage
    fix:
      - {say: Load it first., run: ["export LD_PRELOAD={late_library}"]}
      - {say: Import the package that needs it before all others.}
    source: https://github.com/triton-inference-server/server/issues/4952
  - name: two-openmp-runtimes
    pattern: 'OMP: Error #15: Initializing'
    causes: not-a-wheel-mismatch
    meaning: two packages have each brought an OpenMP runtime, usually conda's NumPy and pip's torch
    fix:
      - {say: "Take the NumPy from PyPI, which has none.", run: ["{pip} --force-reinstall --no-deps numpy"]}
      - {say: "Let both run. Intel warns that this can give wrong results.", run: [export KMP_DUPLICATE_LIB_OK=TRUE]}
    source: https://github.com/meta-pytorch/csprng/issues/115
  - name: mkl-threading
    pattern: 'MKL_THREADING_LAYER=INTEL is incompatible with libgomp'
    causes: not-a-wheel-mismatch
    meaning: conda's MKL and torch use different OpenMP runtimes
    fix: [{say: Make MKL use torch's., run: [export MKL_THREADING_LAYER=GNU]}]
  - name: another-processor
    pattern: 'mach-o file, but is an incompatible architecture'
    causes: wheel-tag-unsupported
    meaning: the binary is for another processor than this Python
    fix: [{use: rebuild}]
  - name: glibc
    pattern: 'version .?GLIBC_\w{1,20}[.\d]{0,8}.? not found|undefined symbol: __(?:libc_|isoc2)'
    causes: glibc-too-old
    meaning: the binary needs a newer glibc than the system has
    source: https://github.com/dstackai/dstack/issues/2807
  - name: libstdcxx
    pattern: 'version .?(?:GLIBCXX|CXXABI)_[\d.]{1,9}.? not (?:found|defined)|, version (?:GLIBCXX|CXXABI)_\d
      |undefined symbol: (?:_Z(?:T[VTIS])?N?K?St(?!\w{0,400}(?:3c10|2at|5torch))|__cxa_)'
    causes: libstdcxx-too-old
    meaning: the binary needs a newer libstdc++ than the one that was loaded
    source: https://github.com/saturncloud/images/pull/483
  - name: nvidia-library-versions
    pattern: 'version .?lib(?:nvJitLink|cublasLt|cudnn\w{0,30})\.so[.\d]{0,8}.? not (?:found|defined)
      |cuDNN version incompatibility|CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH|undefined symbol: _{0,2}nvJitLink'
    causes: nvidia-lib-mismatch
    project: torch
    meaning: NVIDIA's libraries come from different releases
    source: https://github.com/pytorch/pytorch/issues/111469
  - name: bitsandbytes-without-this-cuda
    pattern: 'libbitsandbytes_cuda(?<binary_major>\d\d)\d(?:_nocublaslt)?\.(?:so|dll)'
    when: {line: '(?i)not found|could not find'}
    unless: {line: 'version .GLIBC|bitsandbytes[/\\]{1,2}bitsandbytes[/\\]|\.egg[/\\]', arch: aarch64}
    causes: cuda-version-mismatch
    project: bitsandbytes
    meaning: this bitsandbytes has no binary for torch's version of CUDA
    fix:
      - say: Upgrade it, and if it still has none, make it load that of an earlier minor version.
        when: {binary_major: '>=13'}
        run: ["{pip} --upgrade bitsandbytes", "export BNB_CUDA_VERSION={binary_major}0"]
      - {use: upgrade, unless: {binary_major: '>=13'}}
    source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1848
  - name: bitsandbytes-on-the-cpu
    pattern: 'CUDA Setup failed despite|bitsandbytes was compiled without GPU support|libbitsandbytes_cpu\.so: (?:undefined symbol|cannot open)
      |name ''str2optimizer\w{1,30}'' is not defined|''NoneType'' object has no attribute ''c(?:quantize|adam|get_col|dequantize)'
    severity: consequence
    causes: cuda-version-mismatch extension-cpu-only library-not-on-path cpu-torch-cuda-wheel
      no-distribution-for-platform extension-not-compiled not-a-wheel-mismatch
    project: bitsandbytes
    meaning: bitsandbytes could not load a CUDA binary
    fix: [{use: upgrade, unless: {cause: cpu-torch}}]
    source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/492

  # The words that start the next lines may be the rest of a wrapped symbol.
  - name: call-of-a-newer-driver
    pattern: &symbol '[Uu]ndefined symbol(?::|(?= _Z)) ["''\\]?(?!Traceback|File\b|\w{0,30}Error:|\w{1,9}::)(?<symbol_lines>\w{1,2000}+(?:\x20{0,80}\n\x20{0,80}\w{1,2000}+(?=\x20{0,80}$|[,.''")])){0,40})
      |procedure entry point (?<symbol_lines>\?[?\w@$]{1,2000}+) could not be located'
    when: {symbol_owner: driver, symbol_cuda: known}
    unless: {driver: '>={new_driver}'}
    causes: driver-too-old
    meaning: "{symbol} came with CUDA {symbol_cuda}, and needs driver {new_driver} or newer"
    source: https://github.com/triton-lang/triton/pull/4330
  - name: call-of-the-driver
    pattern: *symbol
    when: {symbol_owner: driver}
    causes: driver-too-old library-not-on-path not-a-wheel-mismatch
    meaning: the binary needs {symbol} from NVIDIA's driver, and did not link it or found a stub
    source: https://github.com/NVIDIA/cutlass/issues/1624
  - name: nvidia-library-under-torch
    pattern: *symbol
    when: {symbol: '^(nccl|cu(da|blas|dnn|pti|sparse|File)|nvshmem)', text: 'lib(torch|c10)\w*\.so|import torch'}
    unless: {binary: '^(?!(.*/)?lib(torch|c10)(_cpu|_cuda\w*|_python|_nvshmem)?\.so)'}
    causes: nvidia-lib-mismatch
    project: torch
    meaning: torch found an older copy of one of NVIDIA's libraries, which lacks {symbol}
    source: https://github.com/pytorch/pytorch/issues/119932
  - name: nvidia-library-under-another
    pattern: *symbol
    when: {binary: '(^|/)lib(cu(blas|dnn|fft|solver|sparse)|nccl)[^/]*$'}
    causes: nvidia-lib-mismatch
    project: torch
    meaning: one of NVIDIA's libraries lacks a symbol that another needs
    source: https://github.com/pytorch/pytorch/issues/104591
  - name: mkl-too-new
    pattern: *symbol
    when: {symbol: ^iJIT_}
    causes: not-a-wheel-mismatch
    project: torch
    meaning: conda's torch needs a function that MKL dropped in 2024.1
    fix: [{say: Go back to an MKL that has it., run: ['{conda} "mkl<2024.1"']}]
    source: https://github.com/deepchem/deepchem/issues/4698
  - name: symbol-within-torch
    pattern: *symbol
    when: {binary: '(^|/)torch/(lib/|_C\.)|(^|/)libtorch_(cpu|python)\.so'}
    causes: not-a-wheel-mismatch
    project: torch
    meaning: "torch itself cannot load: a library of its own, or one that it needs, is of another release"
    fix:
      - say: Take other copies of torch off the loader's path, and reinstall it.
        run: [unset LD_LIBRARY_PATH, "{pip} --force-reinstall torch"]
    source: https://github.com/pytorch/pytorch/issues/24883
  - name: call-of-another-cuda
    pattern: *symbol
    when: {symbol: '^(_*cuda[A-Z]|cu(blas|dnn|sparse|solver|fft|rand)|nvrtc)'}
    causes: cuda-version-mismatch
    meaning: the binary calls {symbol}, which the loaded CUDA libraries lack
    source: https://github.com/rapidsai/cugraph/issues/5498
  - name: call-of-another-nccl
    pattern: *symbol
    when: {symbol: ^nccl}
    causes: nvidia-lib-mismatch
    meaning: the binary calls {symbol}, which the loaded NCCL lacks
    source: https://github.com/pytorch/pytorch/issues/119932
  - name: another-python
    pattern: 'undefined symbol: _?Py[A-Z_]|Python version mismatch: module was compiled for|Module use of python3\d{1,2}\.dll conflicts'
    causes: wheel-tag-unsupported
    meaning: the binary was built for another Python
    fix: [{use: wheel}, {use: rebuild}]
    source: https://github.com/alexmnazarenko/pysimgrid/issues/17
  - name: symbol-of-torch
    pattern: *symbol
    when: {symbol_owner: torch}
    infer: symbol
    causes: torch-version-mismatch cxx11-abi-mismatch
    meaning: the binary needs {symbol_name} from torch
    source: https://github.com/Dao-AILab/flash-attention/issues/931
  - name: symbol-with-torchs-types
    pattern: *symbol
    when: {symbol: '3c10|2at|5torch|^_?Z\w{0,40}$|^THP'}
    unless: {symbol_name: '\(\)$'}
    causes: torch-version-mismatch cxx11-abi-mismatch extension-not-compiled not-a-wheel-mismatch library-not-on-path
    meaning: nothing defines {symbol_name}
  - name: symbol-of-nobody
    pattern: *symbol
    causes: not-a-wheel-mismatch extension-not-compiled library-not-on-path cuda-version-mismatch
    meaning: nothing defines {symbol_name}, which is not torch's
    source: https://github.com/facebookresearch/bitsandbytes/issues/21
    fix: [{use: rebuild, unless: {cause: library}}]
  - name: symbol-of-torch-in-other-words
    pattern: 'Symbol not found: \(?_{1,2}Z[A-Z]{1,4}(?:2at|3c10|5torch|6caffe2)|undefined symbol: (?:at|c10|torch|caffe2)::(?!.{0,300}string)
      |entry point [^\n]{0,200}@(?:at|c10|torch)@'
    causes: torch-version-mismatch
    meaning: the binary needs a function that this torch lacks
    source: https://github.com/Comfy-Org/ComfyUI/issues/4785

  - name: library-of-the-system
    pattern: &library '(?<![\w.+-])(?<library>[\w.+-]{1,120}+): cannot open shared object file
      |(?:Could not (?:load|locate)|Unable to load any of \{|failed to open) (?:library )?(?<library>lib(?:cu|nv)[\w.-]{1,60}\w)
      |Error: (?:Library )?(?<library>lib\w{1,40}\.so[.\d]{0,12}) (?:is|was)? not found'
    when: {system_package: known}
    causes: not-a-wheel-mismatch
    meaning: the system lacks {library}
    fix: [{say: Install the system's package that holds it., run: ["sudo apt-get install -y {system_package}"]}]
    source: https://github.com/amdegroot/ssd.pytorch/issues/525
  - name: library-of-a-failed-build
    pattern: *library
    when: {traceback: 'torch_extensions/\S*$'}
    severity: aside
    causes: unknown
    meaning: torch did not finish compiling {library}; the compiler's error comes earlier in the log
    source: https://github.com/NVlabs/FoundationPose/issues/195
  - name: library-of-the-driver
    pattern: *library
    when: {library_kind: driver}
    causes: not-a-wheel-mismatch library-not-on-path driver-too-old rocm-torch-cuda-wheel
    meaning: the loader does not find {library}, which comes with NVIDIA's driver
    source: https://github.com/vllm-project/vllm/issues/19681
    fix: [{use: find-gpu, unless: {cause: driver-too-old|rocm}}]
  - name: library-that-torch-needs
    pattern: *library
    when: {torch_loading: known}
    causes: not-a-wheel-mismatch nvidia-lib-mismatch library-not-on-path
    project: torch
    meaning: torch itself cannot load, because the loader does not find {library}
    fix: [{use: reinstall-torch, unless: {cause: library}}]
    source: https://github.com/pytorch/pytorch/issues/104259
  - name: cuda-library-and-cpu-torch
    pattern: *library
    when: {library_kind: nvidia|torch-cuda, cuda: ^cpu$}
    causes: cpu-torch-cuda-wheel
    meaning: "{library} is CUDA's, and this torch has no CUDA"
    source: https://github.com/pyg-team/pytorch_geometric/issues/7578
  - name: cuda-library-and-rocm-torch
    pattern: *library
    when: {library_kind: nvidia|torch-cuda, cuda: ^rocm}
    causes: rocm-torch-cuda-wheel
    meaning: "{library} is CUDA's, and this torch is for ROCm"
    source: https://github.com/C0untFloyd/bark-gui/issues/112
  - name: cuda-library-and-the-rocm-index
    pattern: *library
    when: {library_kind: nvidia|torch-cuda, text: 'download\.pytorch\.org/whl/(?:nightly/)?rocm'}
    unless: {cuda: known}
    causes: rocm-torch-cuda-wheel
    meaning: the binary needs {library}, and torch came from the index for ROCm
    source: https://github.com/pytorch/pytorch/issues/139410
  - name: library-of-a-past-cuda
    pattern: *library
    when: {library_kind: nvidia, library: '\.so\.(?:[789]|10)\.\d'}
    unless: {cuda: '=={library_minor}'}
    causes: cuda-version-mismatch
    meaning: the binary needs {library}, of a CUDA that this torch does not bring
    source: https://github.com/open-mmlab/mmsegmentation/issues/943
  - name: library-of-cuda-12-beside-13
    pattern: *library
    when: {library_kind: nvidia, library_cuda: '==12', text: '-packages/nvidia/cu13/'}
    unless: {text: 'nvidia[-_][\w-]{1,30}cu12|\+cu12'}
    causes: cuda-version-mismatch
    meaning: the binary needs {library} of CUDA 12, and the environment has CUDA 13
    source: https://github.com/sgl-project/sglang/issues/29646
  - name: library-of-nvidia
    pattern: *library
    when: {library_kind: nvidia}
    causes: cuda-version-mismatch cpu-torch-cuda-wheel library-not-on-path torch-not-imported rocm-torch-cuda-wheel
    meaning: the loader does not find {library}
    fix:
      - {use: release, when: {cause: cuda-version, cuda: known}}
      - {use: wheel, when: {cause: cuda-version}}
      - {use: runtime-torch, when: {cause: cuda-version}}
      - {use: nvidia-library, when: {cause: cuda-version}}
    source: https://github.com/vllm-project/vllm/issues/1718
  # Only the CUDA 11 builds of torch 1 split their library in two.
  - name: split-library-of-torch-1
    pattern: *library
    when: {library: '_cuda_(cu|cpp)\.'}
    set: {built_torch: "1.13"}
    causes: torch-version-mismatch cuda-version-mismatch cpu-torch-cuda-wheel rocm-torch-cuda-wheel
    meaning: only torch 1 for CUDA 11 has {library}
    source: https://github.com/MCG-NJU/SparseBEV/issues/83
  - name: cuda-library-of-torch
    pattern: *library
    when: {library_kind: torch-cuda}
    causes: cpu-torch-cuda-wheel torch-not-imported rocm-torch-cuda-wheel library-not-on-path
    meaning: the loader does not find {library}, which only a CUDA build of torch has
    source: https://github.com/eugr/spark-vllm-docker/pull/263
  - name: library-of-another-torch
    pattern: *library
    when: {library_kind: ^torch}
    unless: {library: '^lib(c10|torch|torch_python)\.so$', torch: '>=1.5'}
    causes: torch-version-mismatch torch-not-imported cuda-version-mismatch
    meaning: the loader does not find {library}, which not every build of torch has
    source: https://github.com/open-mmlab/mmdetection/issues/2627
  - name: library-of-an-imported-torch
    pattern: *library
    when: {library_kind: ^torch$, traceback: '-packages[/\\]torch[/\\]\w'}
    causes: torch-version-mismatch library-not-on-path not-a-wheel-mismatch
    meaning: the loader does not find {library}, though torch was imported
  # People meet this one while they try the bare module, in search of another error.
  - name: library-of-torch
    pattern: *library
    when: {library_kind: ^torch$}
    severity: warning
    causes: torch-not-imported
    meaning: the loader does not find {library}, which `import torch` loads
    source: https://github.com/HuiZeng/Image-Adaptive-3DLUT/issues/28
  - name: library-of-python
    pattern: *library
    when: {library_kind: python}
    causes: library-not-on-path wheel-tag-unsupported not-a-wheel-mismatch
    meaning: the loader does not find {library}
    fix:
      - {when: {cause: library, in_conda: known}, say: Add the environment's libraries to the loader's path., run: ["export LD_LIBRARY_PATH={conda_home}/lib:$LD_LIBRARY_PATH"]}
      - {when: {cause: library}, say: Install Python's shared library., run: ["sudo apt-get install -y libpython{python_minor}"]}
    source: https://github.com/silvery107/rl-mpc-locomotion/issues/19
  - name: library
    pattern: *library
    causes: library-not-on-path not-a-wheel-mismatch extension-not-compiled cuda-version-mismatch
    meaning: the loader does not find {library}

  # Loading, on Windows, which does not say what is missing, and says it in the user's language.
  - name: paging-file
    pattern: 'WinError 1455|paging file is too small'
    causes: not-a-wheel-mismatch
    project: torch
    meaning: Windows ran out of virtual memory while it loaded torch's DLLs
    fix: [{say: "Use fewer data loader workers, or enlarge the paging file under Advanced system settings."}]
    source: https://github.com/pytorch/pytorch/issues/59904
  - name: dll-of-torch
    pattern: 'Error loading "?.{0,400}?torch[\\/]{1,2}lib[\\/]{1,2}(?<dll>[\w.-]{1,80}\.dll)'
    causes: not-a-wheel-mismatch
    project: torch
    meaning: torch cannot load its own {dll}, so no extension is at fault
    fix:
      - when: {dll: fbgemm}
        say: torch 2.4.0 needs a DLL that it does not bring. Take 2.4.1.
        run: ["{pip} torch==2.4.1 torchvision==0.19.1 {from_index}"]
      - when: {dll: shm}
        say: torch 2.3.0 needs DLLs that it does not bring. Take 2.3.1.
        run: ["{pip} torch==2.3.1 torchvision==0.18.1 {from_index}"]
      - {use: redistributable}
      - {use: reinstall-torch}
    source: https://github.com/pytorch/pytorch/issues/131662
  - name: dll-while-torch-loads
    pattern: &dll 'DLL load failed(?: while importing (?<named>\w{1,200}))?(?: : (?<reason>[^<\n]{0,80}(?:\n[^<\n]{0,40})?))?
      |WinError (?<reason>12[67]|193)|Could not find (?<reason>module) ''.{1,400}'' \(or one of its dependencies'
    when: {torch_loading: known}
    causes: not-a-wheel-mismatch
    project: torch
    meaning: torch itself cannot load
    fix: [{use: redistributable}, {use: reinstall-torch}]
    source: https://github.com/pytorch/pytorch/issues/169429
  - name: dll-of-triton
    pattern: *dll
    when: {named: '^(libtriton|cuda_utils|__triton_launcher)$'}
    causes: not-a-wheel-mismatch library-not-on-path wheel-tag-unsupported
    project: triton-windows
    meaning: triton cannot load; the C++ runtime is too old, or its cache is of another Python
    source: https://github.com/woct0rdho/triton-windows/issues/58
    fix:
      - say: Update the C++ runtime, and empty triton's cache.
        run: ["winget install Microsoft.VCRedist.2015+.x64", 'cmd /c rmdir /s /q "%USERPROFILE%\.triton\cache"']
  - name: dll-lacks-a-procedure
    pattern: *dll
    when: {reason: '^127|(?i:pro[cz].{1,2}d(?:ur|úr|r|imento)|proceso|specified\s+program|yordam|процедур|指定的程序|プロシージャ|프로시저)'}
    causes: torch-version-mismatch torch-prerelease-build cuda-version-mismatch not-a-wheel-mismatch
    meaning: a DLL was found, but lacks a function that the module needs
    source: https://github.com/facebookresearch/pytorch3d/issues/1872
  - name: dll-is-no-program
    pattern: *dll
    when: {reason: '^193|^%1'}
    causes: wheel-tag-unsupported not-a-wheel-mismatch
    meaning: a DLL is for another CPU, or is damaged
  - name: dll-not-found
    pattern: *dll
    when: {reason: '^126|(?i:m.{0,2}dul|mod.{0,2}l\b|moduł|модул|模块|模組|モジュール|모듈)'}
    causes: cuda-version-mismatch cpu-torch-cuda-wheel torch-version-mismatch torch-not-imported library-not-on-path
    meaning: a DLL that the module needs was not found
    source: https://github.com/Dao-AILab/flash-attention/issues/982
  - name: dll
    pattern: *dll
    causes: torch-version-mismatch cuda-version-mismatch cpu-torch-cuda-wheel torch-prerelease-build
      torch-not-imported library-not-on-path not-a-wheel-mismatch
    meaning: Windows cannot load the module, or a DLL that it needs
    source: https://github.com/nunchux-ai/nunchaku/issues/773

  # The first kernel.
  - name: server-wheel-on-a-jetson
    pattern: &no-kernel 'no kernel image is avail|cudaErrorNoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU|named symbol not found'
    when: {jetson: known, line: named symbol}
    causes: jetson-sbsa-wheel
    meaning: the wheel was built for ARM servers, whose GPU code a Jetson cannot run
    source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1930
  - name: no-kernel-on-a-jetson
    pattern: *no-kernel
    when: {jetson: known}
    unless: {capability: '>=10'}
    causes: jetson-sbsa-wheel gpu-arch-not-built
    meaning: the binary holds no code for this Jetson
    source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1930
  - name: no-kernel
    pattern: *no-kernel
    unless: {line: named symbol}
    causes: gpu-arch-not-built
    meaning: the binary holds no code for this GPU
    source: https://github.com/Dao-AILab/flash-attention/issues/1638
  - name: hopper-kernel-elsewhere
    pattern: 'CUDA error \([^()\n]{0,200}xformers[/\\]third_party[/\\]flash-attention[/\\]hopper[/\\][^()\n]{1,60}\): invalid argument'
    unless: {capability: '<10'}
    causes: gpu-arch-not-built
    project: xformers
    meaning: xformers chose its kernel for Hopper on a newer GPU, which cannot run it
    fix:
      - {use: upgrade}
      - {say: Remove xformers. Most programs then use torch's own attention., run: ["{uninstall} xformers"]}
    source: https://github.com/Haoming02/sd-webui-forge-classic/issues/411
  - name: fp8-in-triton
    pattern: 'fp8e4nv (?:data type is )?not supported'
    causes: gpu-arch-not-built
    project: "{triton_project}"
    meaning: triton compiles this 8-bit type only for GPUs of compute capability 8.9 and newer
    fix:
      - {when: {os: windows}, say: "Upgrade torch and triton-windows, whose newer releases convert it in software.", run: ["{pip} --upgrade torch torchvision {pair_index}", "{pip} --upgrade triton-windows"]}
      - {say: "Use weights in fp8_e5m2 or 16 bits, or run without torch.compile.", run: [export TORCHDYNAMO_DISABLE=1]}
    source: https://github.com/triton-lang/triton/issues/4319
  - name: gpu-older-than-triton
    pattern: 'too old to be supported by the triton GPU compiler'
    causes: gpu-arch-not-built
    project: "{triton_project}"
    meaning: torch.compile needs triton, which does not support this GPU
    fix: [{say: Run without torch.compile., run: [export TORCHDYNAMO_DISABLE=1]}]
  - name: gpu-never-supported
    pattern: '(?:only supports?|requires?) (?:Ampere|Turing|Hopper|Blackwell)(?:,| GPU| or)|FlashAttention only supports
      |Error: .{0,200}?(?:requires (?:GPUs with )?(?:sm_?\d\d|(?:CUDA )?(?:[Cc]ompute|device with) [Cc]apability)|only supported on GPUs with compute capability|Minimum capability: \d)'
    unless: {line: 'fp16|data type|head dim'}
    causes: gpu-arch-not-built
    meaning: the package has no kernel for this GPU, in this build or in any
    fix:
      - {use: unsupported-gpu}
      - say: No wheel or rebuild helps. Use torch's own attention (attn_implementation="sdpa"), on which most programs fall back once it is gone.
        when: {project: ^flash-attn}
        unless: {gpu_unsupported: known}
        run: ["{uninstall} {project}"]
      - {say: Use a newer GPU.}
    source: https://github.com/Dao-AILab/flash-attention/issues/1230
  - name: built-for-other-gpus
    pattern: 'Could not find compatible (?<named>tinycudann) extension for compute capability (?<sm>\d{2,3})
      |your GPU has capability \(\d{1,2}, \d\) \(too new\)|Unsupported CUDA architecture: sm'
    unless: {text: "wasn't build with CUDA"}
    causes: gpu-arch-not-built
    meaning: the package was built for other GPUs
    source: https://github.com/umautobots/LONER/issues/6
  - name: kernel-not-loaded
    pattern: 'SM\d{2,3} kernel is not available'
    severity: consequence
    causes: gpu-arch-not-built torch-version-mismatch extension-not-compiled
    project: sageattention
    meaning: the module with the kernel for this GPU was not built, or does not load
    source: https://github.com/thu-ml/SageAttention/issues/173
  - name: torch-compiles-for-an-unknown-gpu
    pattern: 'nvrtc: error: invalid value for --gpu-architecture|''sm_\d{2,3}a?'' is not a recognized processor'
    causes: gpu-arch-not-built build-gpu-arch
    project: torch
    meaning: the compiler inside torch is older than this GPU
    fix: [{use: gpu-torch}]
    source: https://github.com/pytorch/pytorch/issues/87595
  - name: ptx
    pattern: 'PTX was compiled with an unsupported toolchain|cudaErrorUnsupportedPtxVersion|CUDA_ERROR_UNSUPPORTED_PTX_VERSION'
    causes: ptx-too-new
    meaning: the PTX is newer than the driver can compile
    source: https://github.com/yerfor/GeneFacePlusPlus/issues/192
  - name: kernel-of-tritons-toolkit
    pattern: 'Triton Error \[CUDA\]: device kernel image is invalid'
    causes: driver-too-old
    project: triton
    meaning: triton compiled the kernel with a newer CUDA than the driver can load
    fix:
      - {say: Make triton use the ptxas of a toolkit that the driver supports., run: ["export TRITON_PTXAS_PATH={toolkit_home}/bin/ptxas"]}
      - {use: driver}
    source: https://github.com/vllm-project/vllm/issues/5713
  - name: kernel-refused
    pattern: 'device kernel image is invalid|PTX JIT compilation failed|CUDA_ERROR_INVALID_PTX|invalid device function
      |named symbol not found|Unsupported \.version \d'
    causes: gpu-arch-not-built driver-too-old ptx-too-new cuda-version-mismatch
    meaning: the driver cannot load the GPU code
    source: https://github.com/open-mmlab/mmdetection/issues/4798
  - name: driver
    pattern: 'NVIDIA driver on your system is too old|driver version is insufficient for CUDA runtime
      |cudaErrorInsufficientDriver|API call is not supported in the installed CUDA driver'
    causes: driver-too-old
    project: torch
    meaning: the driver is too old for this CUDA runtime
    source: https://github.com/modelscope/FunASR/issues/2973
  - name: no-fabric-manager
    pattern: '802\)? : system not yet initialized|cudaErrorSystemNotReady|CUDA_ERROR_SYSTEM_NOT_READY'
    causes: not-a-wheel-mismatch
    meaning: these GPUs are joined by NVSwitch, and its fabric manager is not running
    fix: [{say: "Install the nvidia-fabricmanager of exactly the driver's version, and start it.", run: [sudo systemctl enable --now nvidia-fabricmanager]}]
    source: https://github.com/pytorch/pytorch/issues/35710
  - name: driver-of-two-versions
    pattern: 'forward compatibility was attempted|unsupported display driver / cuda driver|Driver/library version mismatch'
    causes: driver-too-old not-a-wheel-mismatch
    meaning: the driver's kernel module and its library are of different versions
    fix:
      - {use: driver, when: {cause: driver}}
      - {when: {cause: not-a}, say: "After an update of the driver, restart. In a container, take its compat folder off LD_LIBRARY_PATH."}
    source: https://github.com/AIR-DISCOVER/ICRA2024-Sim2Real-AXS/issues/5

  # What a package says of its own binary.
  - name: built-without-cuda
    pattern: '(?<named>torch_\w{1,20}) has CUDA version 0\.0|[Nn]ot compiled with (?:GPU|CUDA)(?: support)?(?! enabled)\b
      |Could not run ''(?!aten|quantized)(?<named>[a-z]\w{1,80})::\w{1,80}'' with arguments from the ''CUDA'' backend
      |implementation for device cuda:\d not found|is not compiled with GPU|(?:compiled|built) without (?:CUDA|GPU) support
      |don''t compiled with cuda|(?:not|n''t) built with (?:CUDA|GPU)|CPU ONLY build|CPU_ONLY flag|Cuda is not availabel'
    unless: {line: 'Torch not compiled|PyTorch (?:is|was) (?:not|compiled without)'}
    severity: consequence
    causes: extension-cpu-only
    meaning: the package was built without its CUDA code
    source: https://github.com/open-mmlab/mmdetection/issues/7788
  - name: built-for-another-cuda
    pattern: '(?i)PyTorch and (?<named>torch\w{1,20}) were compiled with different CUDA(?:.{0,120} has CUDA version[=\s](?<built_cuda>\d\d)\.)?
      |version .?libcudart\.so[.\d]{0,8}.? not (?:found|defined)'
    causes: cuda-version-mismatch
    meaning: the package and torch were built for different CUDA versions
    source: https://github.com/geocine/sd-easy-mode/issues/17
  - name: built-for-another-torch
    pattern: 'Skipping import of cpp extensions due to incompatible torch version'
    severity: warning
    causes: torch-version-mismatch
    project: torchao
    meaning: torchao was built for another torch
    source: https://github.com/pytorch/ao/issues/2919
  - name: xformers-does-not-load
    pattern: 'xFormers can''t load C\+\+/CUDA extensions|xFormers wasn''t build with CUDA support'
    severity: consequence
    causes: torch-version-mismatch cpu-torch-cuda-wheel cuda-version-mismatch extension-cpu-only
      rocm-torch-cuda-wheel wheel-tag-unsupported
    project: xformers
    meaning: xFormers cannot load its binaries
    source: https://github.com/Doubiiu/DynamiCrafter/issues/86
  - name: torchcodec-does-not-load
    pattern: 'Could not load libtorchcodec'
    severity: consequence
    causes: not-a-wheel-mismatch torch-version-mismatch library-not-on-path cuda-version-mismatch
    project: torchcodec
    meaning: torchcodec finds no FFmpeg libraries, or was built for another torch
    fix:
      - {when: {cause: not-a, in_conda: known}, say: Install FFmpeg's shared libraries., run: ['{conda} -c conda-forge "ffmpeg<8"']}
      - {when: {cause: not-a, os: windows}, say: Install FFmpeg's shared libraries., run: [winget install Gyan.FFmpeg.Shared]}
      - {when: {cause: not-a}, say: Install FFmpeg's shared libraries., run: [sudo apt-get install -y ffmpeg]}
    source: https://github.com/meta-pytorch/torchcodec/issues/1023
  - name: no-audio-backend
    pattern: 'Couldn''t find appropriate backend to handle uri|No audio I/O backend is available'
    severity: consequence
    causes: not-a-wheel-mismatch
    project: torchaudio
    meaning: torchaudio found no library that reads this kind of file
    source: https://github.com/speechbrain/speechbrain/issues/2225
    fix: [{say: Install one., run: ["{pip} soundfile"]}]
  - name: operator-missing
    pattern: 'operator (?<named>\w{1,80})::\w{1,80} does not exist|No such operator (?<named>\w{1,80})::
      |''_OpNamespace'' (?:''(?<named>\w{1,80})'' )?object has no attribute|Couldn''t load custom C\+\+ ops
      |partially initialized module ''(?<named>torchvision)'' has no attribute ''extension'
    severity: consequence
    causes: torch-version-mismatch cuda-version-mismatch cpu-torch-cuda-wheel operator-not-registered
      extension-not-compiled rocm-torch-cuda-wheel torch-prerelease-build
    meaning: nothing registered the operator, as happens when a package's binary fails to load
    source: https://github.com/vladmandic/sdnext/issues/3531
  - name: load-failed
    pattern: 'Could not load this library: (?:.{0,400}?-packages[\\/]{1,2}(?<named>\w{1,80}))?'
    severity: consequence
    causes: torch-version-mismatch cuda-version-mismatch cxx11-abi-mismatch cpu-torch-cuda-wheel
      rocm-torch-cuda-wheel library-not-on-path glibc-too-old libstdcxx-too-old not-a-wheel-mismatch
    meaning: torch cannot load the binary; the exception before this one says why
  - name: library-unknown-to-ldconfig
    pattern: 'grep ''?lib(?:nvrtc|cudnn|curand).{0,20} returned non-zero'
    causes: library-not-on-path
    project: transformer-engine
    meaning: it looks for NVIDIA's libraries under CUDA_HOME and in the loader's cache, and they are in neither
    source: https://github.com/ArcInstitute/evo2/issues/99
    fix: [{say: Name the toolkit., run: ["export CUDA_HOME={toolkit_home}"]}]
  - name: namesake-on-the-index
    pattern: 'cannot import name ''UnencryptedCookieSessionFactoryConfig|No module named ''(?<named>nunchaku)\.(?:_C|\w{1,30})'''
    when: {text: 'pyramid|pip install nunchaku(?![\w.-])'}
    causes: not-a-wheel-mismatch
    set: {mentioned: apex}
    meaning: the package of this name on PyPI is an unrelated project
    fix:
      - {say: Replace it with the real one., run: ["{uninstall} {published}", "wheelyard install {published} --env {interpreter}"]}
      - {use: rebuild, when: {project: ^apex$}}
    source: https://github.com/NVIDIA/apex/issues/1063
  - name: compiled-module-absent
    pattern: 'No module named ["'']?(?:(?<named>[A-Za-z]\w{0,80})\.(?:[\w.]{0,80}\.)?(?:_(?:C|ext|kernel|cuda|qattn|fused|vllm_fa|version_c|lib)\w{0,40}|\w{1,60}_(?:cuda|ext|C|kernels?|cpu))
      |_\w{0,40}(?:cuda|backend|ext)\w{0,20}|(?<named>\w{1,60}_(?:cuda|ext|C|kernels)|dropout_layer_norm|fused_dense_lib|transformer_engine_(?:extensions|torch)|MultiScaleDeformableAttention))(?![\w.])
      |cannot import name ''?(?:_C|_ext|\w{1,60}_(?:cuda|ext))\b''?(?: from (?:partially initialized module )?''(?<named>\w{1,80}))?
      |\.glob\(f"\{module_name\}.{0,40}\n[\s^~]{0,200}StopIteration|Could not find shared object file for Transformer Engine
      |Found empty .?transformer-engine.? meta package'
    unless: {named: '^(torch|numpy|scipy|sklearn|torchvision|pandas|pip|pydantic|triton)$'}
    severity: consequence
    causes: extension-not-compiled
    meaning: the package was installed without its compiled module, or a source folder hides it
    source: https://github.com/open-mmlab/mmcv/issues/204
  - name: torch-from-its-source-folder
    pattern: 'PyTorch has loaded the torch/_C folder'
    causes: not-a-wheel-mismatch
    project: torch
    meaning: torch's own binary was not found, because it is for another Python or a source folder hides it
    fix: [{use: reinstall-torch}]
  - name: no-torchcodec
    pattern: 'TorchCodec is required for'
    causes: dependency-version-mismatch
    project: torchcodec
    meaning: since 2.9, torchaudio reads and writes files through torchcodec
    fix: [{use: release}, {say: "Install it. It needs FFmpeg's libraries.", run: ["{pip} torchcodec"]}]
  - name: compiled-module-not-loaded
    pattern: 'name ''(?:_C|(?<named>\w{1,60}_(?:cuda|ext))\w{0,20})'' is not defined|Failed to load custom C\+\+ ops
      |(?:CUDA extension|_kernels|CUDA kernels for \w{1,40} are) not installed|kernels is needed to be installed
      |Error: .{0,80}?(?:[Kk]ernels?|[Ee]xtensions?|ops) (?:could not be loaded|(?:is|are) not (?:compiled|built|installed))
      |Failed to load PyTorch C extensions|(?<named>causal_conv1d)_cuda is not available
      |(?<named>causal_conv1d)_\w{1,20}\(.{0,400}\n[\s^~]{0,400}(?:TypeError: ''NoneType'' object is not callable|AttributeError: ''NoneType'')'
    severity: consequence
    causes: extension-not-compiled extension-cpu-only torch-version-mismatch cuda-version-mismatch
      libstdcxx-too-old dependency-version-mismatch not-a-wheel-mismatch
    meaning: the package hid the failure to import its compiled module, which usually was never built
    source: https://github.com/IDEA-Research/Grounded-Segment-Anything/issues/15
  - name: torch-without-cuda
    pattern: 'Torch not compiled with CUDA enabled|PyTorch (?:is|was) (?:compiled without|not (?:compiled|linked) with) (?:CUDA|support for cuda)|module ''torch\._C'' has no attribute ''_cuda_\w'
    severity: consequence
    causes: cpu-torch-cuda-wheel
    project: torch
    meaning: the program wants a GPU, and torch is a CPU build
    source: https://github.com/zhuang2002/Cobra/issues/4

  # Python packages that do not go together.
  - name: numpy-too-old
    pattern: 'module compiled against (?:NumPy C-)?API version 0x\w{1,4} .{0,40}but (?:this version of numpy|the running NumPy)'
    severity: warning
    causes: numpy-abi-mismatch
    project: numpy
    meaning: a binary was built for a newer NumPy than the installed one
    source: https://github.com/1adrianb/face-alignment/issues/311
    fix: [{say: Upgrade NumPy within its major version., run: ['{pip} --upgrade "numpy<2"']}]
  - name: numpy-2
    pattern: 'numpy\.dtype size changed.{0,60}Expected 96|_ARRAY_API not found(?!\s\()|ABI version 0x1000009 but'
    severity: consequence
    causes: numpy-abi-mismatch
    project: numpy
    meaning: a module that was built for NumPy 1 met NumPy 2
    source: https://github.com/microsoft/OmniParser/issues/25
  - name: triton-of-another-torch
    pattern: 'cannot import name ''\w{1,80}'' from ''triton|No module named ''triton\.(?!language|ops)\w|module ''triton[\w.]{0,60}'' has no attribute
      |''(?:AttrsDescriptor|KernelMetadata|CompiledKernel|JITFunction)'' object has no attribute
      |target must be of GPUTarget type|Triton only support CUDA 10\.0 or higher'
    severity: consequence
    causes: dependency-version-mismatch
    project: "{triton_project}"
    meaning: triton is of another release than the code that calls it expects
    source: https://github.com/woct0rdho/triton-windows/issues/158
  - name: triton-with-a-fixed-source
    pattern: 'Cannot set attribute ''src'' directly'
    causes: dependency-version-mismatch
    meaning: the package rewrites a kernel's source, which triton forbids since 3.3
    fix:
      - {use: release, when: {project: ^xformers$}}
      - {say: Go back to a triton that allows it., run: ['{pip} "{triton_project}<3.3"']}
    source: https://github.com/triton-lang/triton/issues/6123
  - name: triton-without-ops
    pattern: 'No module named ''triton\.ops'
    severity: consequence
    causes: dependency-version-mismatch
    project: bitsandbytes
    meaning: this bitsandbytes imports a module that triton 3.2 dropped
    source: https://github.com/HandsOnLLM/Hands-On-Large-Language-Models/issues/41
  - name: triton-absent
    pattern: 'No module named ''triton''|Cannot find a working triton installation'
    severity: aside
    causes: no-distribution-for-platform not-a-wheel-mismatch dependency-version-mismatch
    project: triton
    meaning: triton is not installed; torch brings it only on Linux
    fix: [{use: release}]
    source: https://github.com/kijai/ComfyUI-WanVideoWrapper/issues/655
  - name: model-known-to-transformers
    pattern: '''(?<model>\w{1,60})'' is already used by a Transformers config'
    causes: dependency-version-mismatch
    meaning: the package registers a model that this newer transformers has itself
    fix:
      - {when: {model: ^aimv2$}, say: Go back to the last transformers without it., run: ['{pip} "transformers<4.54"']}
      - {use: upgrade}
    source: https://github.com/HabanaAI/vllm-fork/pull/1663
  - name: annotation-of-a-newer-torch
    pattern: 'infer_schema\(func\): (?:Parameter \w{1,80}|Return) has unsupported type'
    when: {traceback: '-packages[/\\]{1,2}(?!torch[/\\])|custom_nodes'}
    causes: dependency-version-mismatch
    meaning: the package declares an operator in a way that only a newer torch reads
    fix: [{say: "Upgrade torch, or install an older release of {the_package}.", run: ['{pip} --upgrade "torch>=2.7" torchvision {pair_index}']}]
    source: https://github.com/pytorch/pytorch/issues/146594
  - name: compile-on-a-newer-python
    pattern: '(?:Dynamo|torch\.compile) is not supported on Python 3\.\d|Python 3\.\d\d\+ not yet supported for torch\.compile'
    causes: dependency-version-mismatch
    project: torch
    meaning: this torch cannot compile on so new a Python
    fix: [{say: Upgrade torch., run: ["{pip} --upgrade torch torchvision {pair_index}"]}]
  - name: latest-version-wanted
    pattern: 'requires (?:Accelerate.{1,60}and )?the latest version of (?<wanted>bitsandbytes)'
    severity: consequence
    causes: dependency-version-mismatch cpu-torch-cuda-wheel not-a-wheel-mismatch
    project: "{wanted}"
    meaning: transformers says this when bitsandbytes is old or absent, and also when torch sees no GPU
    fix: [{use: upgrade}]
  - name: argument-of-another-release
    pattern: 'TypeError: [\w.]{1,100}\(\) got an unexpected keyword argument'
    when: {traceback: '-packages[/\\]'}
    severity: aside
    causes: dependency-version-mismatch not-a-wheel-mismatch
    meaning: the caller was written for another release of the function's package
    fix:
      - {when: {line: 'FormatCode.{1,60}verify'}, say: Go back to a yapf that takes it., run: ['{pip} yapf==0.40.1']}
      - {use: upgrade}
  - name: constant-of-an-old-pillow
    pattern: 'module ''PIL\.Image'' has no attribute ''(?:LINEAR|CUBIC|ANTIALIAS)'
    causes: dependency-version-mismatch
    meaning: the package uses a name that Pillow 10 dropped
    fix: [{say: Go back to a Pillow that has it., run: ['{pip} "pillow<10"']}]
  - name: functional-tensor
    pattern: 'No module named ''torchvision\.transforms\.functional_tensor'
    causes: dependency-version-mismatch
    set: {mentioned: basicsr}
    meaning: the package imports a module that torchvision dropped in 0.17
    fix:
      - say: Change the import to torchvision.transforms.functional.
        unless: {os: windows}
        run: ['sed -i s/transforms.functional_tensor/transforms.functional/ {file}']
      - {say: Go back to the last torchvision that has it., run: ["{pip} torch==2.1.2 torchvision==0.16.2"]}
    source: https://github.com/xinntao/Real-ESRGAN/issues/777
  - name: mmcv-out-of-range
    pattern: 'MMCV==[\w.]{1,20} is used but incompatible\. Please install mmcv>=(?<least>[\w.]{1,20}), (?<most><=?\d[\w.]{0,20}\w)'
    causes: dependency-version-mismatch
    project: mmcv
    meaning: this mmcv is outside the range that its user accepts
    fix:
      - {when: {least: '>=2'}, say: Install one in that range., run: ['{pip} --no-build-isolation "mmcv>={least},{most}"']}
      - {when: {least: '<2'}, say: Install one in that range., run: ["{uninstall} mmcv", '{pip} --no-build-isolation "mmcv-full>={least},{most}"']}
    source: https://github.com/open-mmlab/mmdetection/issues/12312
  - name: mmcv-out-of-range-of-tuples
    pattern: 'MMCV==[\w.]{1,20} is used but incompatible\. Please install mmcv>=\([\d,\s]{1,40}\), <=?\(1, (?<minor>\d{1,2}),'
    causes: dependency-version-mismatch
    project: mmcv
    meaning: this mmcv is outside the range that its user accepts
    fix: [{say: Install one in that range., run: ["{uninstall} mmcv", '{pip} --upgrade --no-build-isolation "mmcv-full<1.{minor}"']}]
    source: https://github.com/open-mmlab/mmcv/issues/2236
  - name: mmcv-1-interface
    pattern: 'No module named ''mmcv\.(?:runner|parallel)|cannot import name ''\w{1,60}'' from ''mmcv(?:\.(?:utils|cnn))?'''
    causes: dependency-version-mismatch
    project: mmcv
    meaning: the code is written for mmcv 1, and mmcv 2 is installed
    fix: [{say: Install mmcv 1., run: ["{uninstall} mmcv", "{pip} --no-build-isolation mmcv-full==1.7.2"]}]
    source: https://github.com/open-mmlab/mmcv/issues/2762
  - name: binding-of-another-release
    pattern: '\b(?:(?<named>causal_conv1d)_\w{1,20}|(?:varlen_)?[fb]wd)\(\): incompatible function arguments'
    severity: consequence
    causes: dependency-version-mismatch
    meaning: the Python code and the compiled module are of different releases
    fix:
      - when: {project: causal-conv1d|mamba}
        say: Install releases of mamba-ssm and causal-conv1d that go together.
        run: ["{pip} --upgrade --no-build-isolation mamba-ssm causal-conv1d"]
      - {use: wheel}
    source: https://github.com/MrBlankness/LightM-UNet/issues/13
  - name: stated-range
    pattern: '(?<![\w-])(?<wanted>[A-Za-z][\w-]{1,60})(?<range>[<>=]=?\d[\d.,<>=!]{0,40}) (?:is required for a normal functioning|requirement not satisfied)
      |needs (?<wanted>NumPy) (?<at_most>\d\.\d{1,2}) or less
      |Requires (?<wanted>Flash-Attention) version (?<range>>=[\d.]{1,12},<=[\d.]{1,12}\d)'
    causes: dependency-version-mismatch
    project: "{wanted}"
    meaning: a package needs another version of {wanted}
    fix:
      - {say: Install such a version., run: ['{pip} "numpy=={at_most}.*"']}
      - {when: {wanted: Flash}, say: Install such a version., run: ['{pip} --no-build-isolation "flash-attn{range}"']}
      - {unless: {wanted: Flash}, say: Install such a version., run: ['{pip} "{wanted}{range}"']}
    source: https://github.com/Comfy-Org/ComfyUI-Manager/issues/480
  - name: halves-of-two-versions
    pattern: 'Error: (?<wanted>[a-z][\w-]{1,60}) version \(?\d[\w.+]{0,30}\)? does not match (?:the )?[a-z][\w-]{1,60} version \(?(?<wanted_version>\d[\w.]{0,30}\w)'
    unless: {line: '(?i)\b(cuda|driver|python|torch|nvcc) version'}
    causes: dependency-version-mismatch
    project: "{wanted}"
    meaning: two packages that are released together are of different versions
    source: https://github.com/NVIDIA-NeMo/Export-Deploy/pull/679
    fix: [{say: Install the same version of both., run: ["{pip} {wanted}=={wanted_version}"]}]
  - name: guard-on-torch
    pattern: &guard '(?:Error|Exception): .{0,200}?(?:
      incompatible version of (?<wanted>[A-Za-z][\w-]{1,60})\..{0,80}?(?:above|>=) (?<least>\d[\d.]{0,12}\d)
      |(?:[Rr]equires?|[Ii]nstall|[Uu]pgrade(?: to)?|[Uu]pdate|needs?)\s`?(?<wanted>[A-Za-z][\w-]{1,60})`?
      (?: version)? (?:>=?|to (?:at least )?(?:version )?(?:>=)?) v?(?<least>\d[\d.]{0,12}\d)
      |(?:[Rr]equires?|needs?)\s(?<wanted>[A-Za-z][\w-]{1,60})\s(?:version )?v?(?<least>\d[\d.]{0,12}\d) or (?:higher|newer|later|above)
      |\b(?<wanted>[A-Za-z][\w-]{1,60}) (?:version (?:must be )?)?>= (?<least>\d[\d.]{0,12}\d) (?:is )?required)'
    when: {wanted: '(?i)^(py)?torch$'}
    severity: consequence
    causes: torch-version-mismatch dependency-version-mismatch
    meaning: a package needs torch {least} or newer
    fix: [{say: "Upgrade torch, or install an older release of {the_package}.", run: ['{pip} --upgrade "torch>={least}" torchvision {pair_index}']}]
  - name: guard-on-a-package
    pattern: *guard
    unless: {wanted: '(?i)^(cuda|cudnn|python|gcc|clang|nvcc|rocm|driver|glibc|cmake|sm|capability|version|compute|arch\w*|macos|at|least|a|the)$'}
    severity: consequence
    causes: dependency-version-mismatch
    project: "{wanted}"
    meaning: a package needs {wanted} {least} or newer
    source: https://github.com/AutoGPTQ/AutoGPTQ/issues/391
    fix:
      - {say: Install such a version., unless: {published: known}, run: ['{pip} "{wanted}>={least}"']}
      - {use: upgrade}
      - {use: wheel}
  - name: interface-of-another-torch
    pattern: 'module ''torch(?:\.[\w.]{1,100})?'' has no attribute|No module named ''torch\.\w|cannot import name ''\w{1,100}'' from ''torch[.'']'
    severity: consequence
    causes: torch-version-mismatch dependency-version-mismatch not-a-wheel-mismatch
    meaning: the Python code was written for another release of torch
    fix:
      - {use: release}
      - {when: {line: 'torch\._six'}, say: torch 2 dropped this module. Upgrade the package that imports it., run: ["{pip} --upgrade {published}"]}
      - {when: {line: 'torch\._six'}, say: Go back to the last torch that has it., run: ["{pip} torch==1.13.1 torchvision==0.14.1"]}
      - {use: upgrade, when: {line: 'cannot import name'}}
      - {unless: {line: 'torch\._six'}, say: "Upgrade torch, or install an older release of {the_package}.", run: ["{pip} --upgrade torch torchvision {pair_index}"]}
    source: https://github.com/chaidiscovery/chai-lab/issues/138
  - name: interface-of-another-release
    pattern: '(?:cannot import name ''(?<attribute>\w{1,100})'' from|No module named(?= ''\w{1,40}\.)|module(?= ''[\w.]{1,100}'' has no attribute))
      ''(?<wanted>transformers|diffusers|huggingface_hub|accelerate|peft|timm|torchvision|torchaudio|torchao|flash_attn|xformers|vllm|deepspeed|numpy|mmengine|mmdet|pydantic|flashinfer|torch_geometric|mamba_ssm|sageattention|cutlass
      |nunchaku|gsplat|pytorch3d|detectron2|kaolin|spconv|sgl_kernel|sglang|torchcodec|natten|causal_conv1d|exllamav2|tokenizers|trl|safetensors)[.''](?!.{0,200}unknown location)'
    unless: {line: 'partially initialized|No module named .(nunchaku|spconv|pytorch3d|detectron2|kaolin)'}
    severity: consequence
    causes: dependency-version-mismatch
    project: "{wanted}"
    meaning: "{wanted} is of another release than the code that uses it expects"
    fix:
      - {when: {wanted: torchaudio}, say: Go back to the last torchaudio with the old interface., run: ["{pip} torch==2.8.0 torchaudio==2.8.0 {from_index}"]}
      - {when: {wanted: numpy}, say: Go back to a NumPy that has it., run: ['{pip} "numpy<{numpy_limit}"']}
      - {when: {attribute: cached_download}, say: Go back to a release that has it., run: ['{pip} "huggingface_hub<0.26"']}
      - {use: wheel, when: {wanted: flash_attn|sageattention|nunchaku}}
      - {say: "Upgrade it, or if the name is an old one, install the release that the program's requirements give.", run: ["{pip} --upgrade {project}"]}
    source: https://github.com/xinntao/Real-ESRGAN/issues/777
  - name: name-of-another-release
    pattern: 'cannot import name ''\w{1,100}'' from ''(?<wanted>[A-Za-z]\w{0,60})[.'']'
    when: {traceback: '-packages[/\\]'}
    unless: {line: 'partially initialized|unknown location|\((?![^)]{0,400}-packages)', wanted: '^(typing|collections|importlib|functools|inspect|enum)$'}
    severity: consequence
    causes: dependency-version-mismatch
    project: "{wanted}"
    meaning: the installed {wanted} lacks a name that another package imports
    source: https://github.com/traveller59/spconv/issues/367
  - name: type-of-another-build
    pattern: 'type not registered yet\?|generic_type: type "\w{1,80}" (?:referenced unknown base type|is already registered)'
    severity: consequence
    causes: dependency-version-mismatch torch-version-mismatch cxx11-abi-mismatch torch-not-imported not-a-wheel-mismatch
    meaning: two binaries that share a type were not built together, or one is loaded twice
    source: https://github.com/traveller59/spconv/issues/337

  # Warnings.
  - name: numpy-2-warning
    pattern: 'compiled using NumPy 1\.x cannot be run in|Failed to initialize NumPy: _ARRAY_API'
    severity: warning
    causes: numpy-abi-mismatch
    project: numpy
    meaning: a module that was built for NumPy 1 met NumPy 2
    source: https://github.com/pytorch/pytorch/issues/135013
  - name: torch-lacks-the-gpu
    pattern: 'is not compatible with the current PyTorch installation|PyTorch no longer supports this GPU
      |Minimum and Maximum cuda capability supported|does not include kernels for this GPU
      |install PyTorch with a following CUDA|CCs this version of PyTorch was built for|No published PyTorch CUDA builds for release'
    severity: warning
    causes: gpu-arch-not-built
    project: torch
    meaning: torch itself holds no code for this GPU
    fix: [{use: gpu-torch}]
    source: https://github.com/Hellod035/LeggedLab/issues/26
  # Beside a mere warning, it leaves the cause open.
  - name: unrelated-exception
    pattern: &exception '^\x20{0,20}[\w.]{0,100}+(?<=Error|Exception):.'
    when: {text: 'Warning: |NumPy 1\.x'}
    unless: {line: '(?i)cuda|gpu|numpy|torch|import|NoneType|kernel|operator|device|nccl|triton|cublas|cudnn|extension|ninja|module|command|memory'}
    severity: warning
    causes: unknown
    meaning: wheelyard does not know this error

  # Errors that look like a wheel's fault, and the rest. The first that fits counts.
  - name: other-backend
    pattern: 'expected key in DispatchKeySet|from the ''(?:PrivateUse1|privateuseone|MPS)'' backend'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: torch does not support this operation on that backend
    fix: [{say: "Try a newer torch, or run that operation on the CPU. No wheel of an extension changes it."}]
  - name: gpu-memory
    pattern: 'CUDA out of memory|CUDA error: out of memory|out of resource: shared memory'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: the GPU ran out of memory
    fix: [{say: "Use a smaller batch or model, or free the GPU."}]
  - name: disk-full
    pattern: 'No space left on device'
    causes: not-a-wheel-mismatch
    meaning: the disk is full
    fix: [{say: "Free some space, or point TMPDIR at a larger disk."}]
  - name: nvidia-library-fails
    pattern: 'CU(?:BLAS|DNN|SOLVER|SPARSE|FFT)_(?:STATUS_[A-Z_]{1,40}|INTERNAL_ERROR)|unable to find an engine to execute|Unable to find a valid cuDNN algorithm'
    severity: aside
    causes: nvidia-lib-mismatch not-a-wheel-mismatch gpu-arch-not-built cuda-version-mismatch
    project: torch
    meaning: one of NVIDIA's libraries failed, as it does beside another version of itself, on bad input, or without memory
    source: https://github.com/pytorch/pytorch/issues/102535
  - name: compiler-unlike-torchs
    pattern: 'Your compiler \(.{1,200}\) (?:may be ABI-incompatible|is not compatible with the compiler)'
    when: {text: 'Error (?:compiling|building)|Failed building'}
    severity: aside
    causes: build-host-compiler build-source-incompatible not-a-wheel-mismatch
    meaning: torch does not expect this compiler
  - name: no-gpu
    pattern: 'Found no NVIDIA driver|No CUDA GPUs are available|no CUDA-capable device is detected|0 active drivers'
    severity: aside
    causes: not-a-wheel-mismatch
    meaning: the process sees no GPU
    fix: [{use: find-gpu}]
    source: https://github.com/NVIDIA/nvidia-docker/issues/533
  - name: helper-of-triton-not-built
    pattern: '(?:cuda_utils|main|__triton_launcher)\.c.{1,2000}returned non-zero exit status'
    severity: aside
    causes: build-missing-dev-files build-tool-missing build-host-compiler
    project: triton
    meaning: triton could not compile its helper; the compiler's own error comes earlier in the log
    fix:
      - {when: {cause: dev-files, os: windows}, say: 'Copy the folders "include" and "libs" of a full Python of the same version to the folder of python.exe.'}
      - {when: {cause: dev-files}, unless: {os: windows}, say: Install Python's headers., run: ["sudo apt-get install -y build-essential python{python_minor}-dev"]}
    source: https://github.com/woct0rdho/triton-windows/issues/156
  - name: build-failed
    pattern: 'Error compiling objects for extension|Error building extension|ninja: build stopped|object has no attribute ''ds_opt_ada'
    severity: aside
    causes: unknown
    meaning: a build failed, and the compiler's own error, which comes earlier, is not in the text
    source: https://github.com/zcai0612/UP2You/issues/4
  - name: package-absent
    pattern: 'No module named ''(?<named>\w{1,80})''|package (?<named>flash_attn) seems to be not installed|requires either ''(?<named>pyg)-lib
      |the (?<named>\w{1,80}) package must be installed first'
    severity: aside
    causes: not-a-wheel-mismatch extension-not-compiled
    meaning: a module is not installed
    source: https://github.com/nunchux-ai/nunchaku/issues/483
    fix: [{use: wheel}, {say: "Install the package that holds it, with the interpreter that runs the program."}]
  - name: name-absent
    pattern: 'cannot import name ''?\w{1,100}''? from|No module named ''\w{1,80}\.'
    severity: aside
    causes: dependency-version-mismatch not-a-wheel-mismatch
    meaning: one Python package lacks a name that another imports; no binary is involved
    source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/561
  - name: not-a-module
    pattern: 'does not define module export function|invalid ELF header|wrong ELF class|file too short'
    severity: aside
    causes: wheel-tag-unsupported not-a-wheel-mismatch
    meaning: the file is for another Python or platform, or is damaged
    source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/456
  - name: crash
    pattern: 'Segmentation fault|Illegal instruction|Fatal Python error: Aborted|std::bad_alloc|Aborted \(core dumped'
    severity: aside
    causes: torch-version-mismatch torch-prerelease-build cxx11-abi-mismatch cuda-version-mismatch not-a-wheel-mismatch
    meaning: the process crashed, as it can when a binary links against a torch it was not built for
    source: https://github.com/pytorch/ao/issues/2919
  - name: numpy-unavailable-to-an-old-torch
    pattern: 'Numpy is not available'
    when: {torch: '>=1.13,<2.3'}
    unless: {text: 'No module named .numpy', 'version:numpy': '<2'}
    severity: aside
    causes: numpy-abi-mismatch
    project: numpy
    meaning: torch before 2.3 cannot use NumPy 2
    source: https://github.com/pytorch/pytorch/issues/132179
  - name: numpy-unavailable
    pattern: 'Numpy is not available|numpy\.core\.multiarray failed to import|numpy\.dtype size changed'
    severity: aside
    causes: numpy-abi-mismatch not-a-wheel-mismatch
    project: numpy
    meaning: NumPy is missing, or is not the one that a module was built for
    source: https://github.com/sczhou/CodeFormer/issues/389
  - name: exception
    pattern: *exception
    severity: aside
    causes: unknown
    meaning: wheelyard does not know this error

# What decides among a rule's causes, where the paste also shows what the binary was built for.
proofs:
  - name: needs-cuda-and-has-none
    causes: cpu-torch-cuda-wheel
    when: {cuda: ^cpu$, needs_cuda: known}
    meaning: "{the_package} is built for CUDA, and this torch has none"
  - name: needs-cuda-and-has-rocm
    causes: rocm-torch-cuda-wheel
    when: {cuda: ^rocm, needs_cuda: known}
    meaning: "{the_package} is built for CUDA, and this torch is for ROCm"
  - name: built-for-a-release
    causes: torch-prerelease-build
    when: {prerelease: known}
    unless: {version: dev|a0}
    meaning: "{the_package} is built for the release {built_torch}, and this torch is none"
  - name: built-for-another-version
    causes: torch-version-mismatch
    when: {torch: '!={built_minor}.*'}
    meaning: "{the_package} is built for torch {built_torch}, and this is {torch}"
  - name: built-for-another-major-cuda
    causes: cuda-version-mismatch
    when: {cuda: '!={built_cuda}.*'}
    meaning: "{the_package} is built for CUDA {built_cuda}, and this torch for {cuda}"
  - name: never-shipped-for-that-cuda
    causes: cuda-version-mismatch
    when: {shipped_cudas: '!={built_cuda}'}
    meaning: torch {torch} has no build for CUDA {built_cuda}
  - name: built-for-another-patch
    causes: torch-version-mismatch
    when: {project: ^xformers$, torch: '!={built_torch}'}
    meaning: xformers is built for torch {built_torch}, and this is {torch}
  - name: built-for-another-python
    causes: wheel-tag-unsupported
    when: {text: 'Python {1,4}(3\.\d{1,2})\.\d{1,2} \(you have (?!\1\.)3'}
    meaning: "{the_package} is built for another Python"
