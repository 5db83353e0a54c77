# The causes that doctor names, and the commands that remove them. The commands are written for sh.
# docs/reference/doctor-rules.md explains the keys.
causes:
  - name: unknown
    check: nothing else explains it
    unprovable: true
    fix:
      - when: {candidates: '^(build-|no-distribution)'}
        say: "The text does not decide between {candidates}."
      - when: {candidates: known, probed: known}
        say: "Neither the text nor the installed binaries decide between {candidates}."
      - say: "The text does not decide between {candidates}. This reads the installed binaries, which usually does:"
        run: ["wheelyard doctor --env {interpreter}"]
      - when: {probed: known}
        say: wheelyard does not know this error. Give the whole traceback or build log, with 2>&1 in a pipe.
      - say: >-
          wheelyard does not know this error. Give the whole traceback or build log, with 2>&1 in a
          pipe, or check the installed binaries:
        run: ["wheelyard doctor --env {interpreter}"]

  # Loading and running.
  - name: torch-version-mismatch
    check: it was built for another release of torch
    wheel: true
    fix:
      - {use: release}
      - {use: wheel, unless: {release: known}}
      - {use: rebuild}
      - {use: built-torch}
  - name: torch-prerelease-build
    unless: {official: known}
    check: torch is a nightly, a container's or a source build
    wheel: true
    fix:
      - when: {torch: dev, project: '^(torchvision|torchaudio|torchao|torchcodec)$'}
        say: Install the nightlies of torch and {project} together.
        run: ["{pip} --upgrade --pre torch {project} {index_option} https://download.pytorch.org/whl/nightly/{accelerator}"]
      - {use: rebuild}
      - say: Change to torch {new_torch}, a release, which prebuilt wheels fit.
        run: ["{change_torch}"]
  - name: cxx11-abi-mismatch
    unless: {os: windows}
    check: it was built with the other value of torch._C._GLIBCXX_USE_CXX11_ABI
    wheel: true
    fix:
      - {use: portable-release, when: {symbol: cxx11, torch: '<2.7'}}
      - {use: release}
      - {use: wheel}
      - {use: portable-release, when: {symbol: cxx11}, unless: {torch: known}}
      - {use: rebuild}
  - name: cpu-torch-cuda-wheel
    unless: {cuda: '^(?!cpu)'}
    check: torch.version.cuda is None
    wheel: true
    fix:
      - {use: cuda-torch}
      - {use: wheel, when: {cuda: cpu}, unless: {needs_cuda: known}}
  - name: rocm-torch-cuda-wheel
    unless: {cuda: '^(?!rocm)'}
    check: torch.version.hip is set
    fix: [{use: release}, {use: rebuild}, {use: cuda-torch}]
  - name: cuda-version-mismatch
    unless: {cuda: '^\D'}
    check: it was built for another CUDA than torch.version.cuda
    wheel: true
    fix:
      - {use: release}
      - {use: wheel}
      - {use: runtime-torch}
      - {use: rebuild}
  - name: torch-not-imported
    check: it was imported before torch
    fix:
      - say: Put `import torch` before the import of the extension; torch loads the libraries that it needs.
        run: ['{interpreter} -c "import torch, {import_name}"']
      - unless: {import_name: known}
        say: Put `import torch` before the import of the extension; torch loads the libraries that it needs.
  - name: library-not-on-path
    check: the library is installed where the loader does not look
    unprovable: true
    fix:
      - {use: nvidia-library}
      - {when: {os: windows}, say: "Pass the DLL's folder to os.add_dll_directory() before the import."}
      - when: {library: known}
        unless: {os: windows}
        say: Find the library, and add its folder to LD_LIBRARY_PATH.
        run: ["find / -name {library} 2>/dev/null"]
      - {unless: {os: windows, library: known}, say: Add the library's folder to LD_LIBRARY_PATH.}
  - name: nvidia-lib-mismatch
    check: NVIDIA's libraries come from different releases
    fix:
      - when: {probed: known}
        use: reinstall-torch
      - unless: {os: windows}
        say: Put back the libraries that torch pins, and make the loader find them first.
        run: ["{pip} torch", "export LD_LIBRARY_PATH={nvidia_folders}"]
      - {use: reinstall-torch}
  - name: glibc-too-old
    unless: {os: windows}
    check: the system's glibc is older than the binary's
    wheel: true
    fix:
      - {use: portable-release, when: {torch: '<2.8'}}
      - {use: wheel}
      - {use: portable-release, unless: {torch: known}}
      - {use: rebuild}
      - say: Use a newer distribution or container, or an older release of {the_package}.
  - name: libstdcxx-too-old
    unless: {os: windows}
    check: an old libstdc++ is loaded
    wheel: true
    fix:
      - when: {line: '(?<![\w.])/(?:usr/)?lib(?:64)?/(?:\w+-linux-gnu/)?libstdc\+\+'}
        unless: {prefix: '^/usr|venv|\.local$'}
        say: The system's libstdc++ was loaded. In a conda environment, make the loader take conda's newer one.
        run: ["{conda} -c conda-forge libstdcxx-ng", "export LD_LIBRARY_PATH={conda_home}/lib:$LD_LIBRARY_PATH"]
      - when: {in_conda: known}
        say: Update the conda environment's libstdc++.
        run: ['{conda} -c conda-forge "libstdcxx-ng>=14"']
      - unless: {line: 'conda|/envs/'}
        say: Update the system's libstdc++. On Ubuntu, that is
        run: ["sudo add-apt-repository -y ppa:ubuntu-toolchain-r/test", sudo apt-get install -y --only-upgrade libstdc++6]
      - {use: rebuild}
  - name: driver-too-old
    check: the NVIDIA driver is too old
    fix:
      - unless: {symbol: known, project: triton}
        say: Change to torch {new_torch} for CUDA {new_cuda}, which this driver runs.
        run: ["{change_torch}"]
      - {use: driver}
  - name: ptx-too-new
    check: the driver is older than the toolkit that built it
    wheel: true
    fix: [{use: driver}, {use: wheel}, {use: rebuild}]
  - name: gpu-arch-not-built
    check: it holds no code for your GPU
    wheel: true
    fix:
      - {use: unsupported-gpu}
      - {use: gpu-torch, when: {cuda: known, capability: known}, unless: {torch_suits_gpu: known}}
      - {use: gpu-torch, unless: {project: '^(?!torch$)', torch_suits_gpu: known}}
      - when: {project: '^(xformers|bitsandbytes|vllm|flashinfer)$'}
        unless: {gpu_unsupported: known}
        use: upgrade
      - {use: wheel, unless: {gpu_unsupported: known}}
      - {use: rebuild, unless: {gpu_unsupported: known}}
  - name: jetson-sbsa-wheel
    when: {jetson: known}
    check: the wheel is for ARM servers, and this is a Jetson
    fix:
      - when: {project: ^bitsandbytes$}
        say: Build bitsandbytes on the Jetson, for its own GPU.
        run:
          - git clone https://github.com/bitsandbytes-foundation/bitsandbytes
          - cmake -S bitsandbytes -B bitsandbytes -DCOMPUTE_BACKEND=cuda -DCOMPUTE_CAPABILITY={sm}
          - cmake --build bitsandbytes
          - "{pip} --force-reinstall --no-deps ./bitsandbytes"
      - {use: rebuild, when: {project: '^(?!bitsandbytes$)'}}
      - say: Install the build of {the_package} that NVIDIA publishes for your JetPack.
  - name: numpy-abi-mismatch
    check: it was built for NumPy 1
    fix:
      - {unless: {python: '>=3.13'}, say: Go back to NumPy 1., run: ['{pip} "numpy<2"']}
      - {use: upgrade, unless: {project: ^numpy$}}
      - say: Upgrade the module that the traceback names; torch needs 2.3, or 2.4.1 on Windows.
  - name: operator-not-registered
    check: its binary loads, but does not define the operator
    unprovable: true
    fix: [{say: "Import the compiled module before the call, and compare the name with its TORCH_LIBRARY."}]
  - name: extension-not-compiled
    check: it was installed without its compiled part
    wheel: true
    fix:
      - when: {project: ^transformer-engine$}
        say: Install it with its extension for torch.
        run: ['{pip} --no-build-isolation "transformer-engine[pytorch]"']
      - {use: wheel}
      - {use: rebuild}
      - say: If the working folder holds the package's source, that hides the installed copy; run from another folder.
  - name: extension-cpu-only
    check: it was built without its CUDA code
    wheel: true
    fix: [{use: release}, {use: wheel}, {use: rebuild}]
  - name: dependency-version-mismatch
    check: two packages are of versions that do not go together
    fix:
      - {use: release}
      - {use: upgrade}
      - say: List the requirements that are not met, and install the versions that they name.
        run: ["{interpreter} -m pip check"]

  # Installing.
  - name: wheel-tag-unsupported
    check: it is for another Python or platform
    wheel: true
    fix:
      - {use: wheel}
      - say: Take the wheel whose name ends in one of the tags that this lists.
        run: ["{interpreter} -m pip debug --verbose"]
  - name: wheel-metadata-mismatch
    check: its file name and its METADATA differ
    wheel: true
    fix:
      - {say: "Install the file by its URL, rather than from an index.", run: ['{pip} --no-deps "{wheel_url}"']}
      - {use: wheel}
      - say: Install the file by its path or URL, and ask its publisher to put the same version in both.
  - name: no-distribution-for-platform
    check: the index has nothing for this platform
    wheel: true
    fix:
      - {use: wheel}
      - say: "{the_package} has no release for this OS, CPU and Python. Use Linux or WSL, with a Python that it supports."
  - name: windows-path-too-long
    when: {os: windows}
    check: a path is longer than 260 characters
    wheel: true
    fix:
      - say: Allow long paths, in a prompt that runs as administrator, and install again.
        run:
          - 'reg add HKLM\SYSTEM\CurrentControlSet\Control\FileSystem /v LongPathsEnabled /t REG_DWORD /d 1 /f'
          - git config --global core.longpaths true
          - "{retry}"
      - {use: wheel}

  # Building.
  - name: build-isolation
    check: the build ran in an isolated environment
    wheel: true
    fix:
      - say: Install torch first, and let the build see it.{where}
        run: ["{pip} torch setuptools wheel packaging ninja psutil", "{pip} --no-build-isolation {target}"]
      - {use: wheel}
  - name: build-setuptools
    check: the build script does not work with this setuptools
    wheel: true
    fix:
      - say: Use a setuptools that still has what the script needs.{where}
        run: ['{pip} "setuptools<70" wheel', "{retry}"]
      - {use: wheel}
  - name: build-no-toolkit
    check: there is no nvcc
    wheel: true
    fix: [{use: wheel-not-build}, {use: toolkit}]
  - name: build-toolkit-too-old
    check: the toolkit is older than the package needs
    wheel: true
    fix: [{use: toolkit}, {use: wheel-not-build}]
  - name: build-cuda-mismatch
    check: nvcc is of another CUDA than torch
    wheel: true
    fix:
      - {use: toolkit}
      - say: Change to torch {new_torch} for CUDA {new_cuda}, which suits the toolkit that you have.
        run: ["{change_torch}", "{retry}"]
      - {use: wheel-not-build}
  - name: build-gpu-arch
    check: nvcc does not know the architecture
    wheel: true
    fix: [{use: toolkit}, {use: wheel-not-build}]
  - name: build-host-compiler
    check: nvcc or torch rejects the host compiler
    wheel: true
    fix: [{use: host-compiler}, {use: wheel-not-build}]
  - name: build-out-of-memory
    check: the compiler ran out of memory
    wheel: true
    fix:
      - say: Compile one file at a time, and for your GPU only.{where}
        run: [export MAX_JOBS=1, export NVCC_THREADS=1, "{for_gpu}", "{retry}"]
      - {use: wheel-not-build}
  - name: build-tool-missing
    check: a program that the build needs is missing
    wheel: true
    fix: [{use: compiler}, {use: wheel-not-build}]
  - name: build-missing-dev-files
    check: headers or a link library are missing
    wheel: true
    fix:
      - {say: "Install the package that holds {needed_file}.", unless: {os: windows}, run: ["sudo apt-get install -y {dev_package}", "{retry}"]}
      - {use: wheel-not-build}
      - unless: {dev_package: known}
        say: If the file belongs to a git submodule, fetch those; if not, install the development package that holds it.
        run: [git submodule update --init --recursive, "{retry}"]
  - name: build-source-incompatible
    check: the source does not suit this torch, toolkit or compiler
    wheel: true
    fix:
      - {use: wheel-not-build}
      - say: Build the newest source, which may have been adapted; or use the torch and CUDA that its README names.{where}
        run: ["{pip} --upgrade --no-deps --no-build-isolation {target}"]

  - name: not-a-wheel-mismatch
    check: the fault lies outside the extension's wheel
    fix:
      - {use: reinstall-torch, when: {project: ^torch$}}
      - unless: {project: ^torch$}
        say: Another wheel will not help. Run from outside any package's source folder, or reinstall in a fresh environment.

# Shared fixes. Of the rows with one name, the first that applies counts.
fixes:
  - &nearest-wheel
    name: wheel
    when: {wheel_torch: known}
    say: No wheel of {project} is listed for this stack. {publisher} has one for torch {wheel_torch} and CUDA {wheel_cuda}.
    run:
      - "{pip} --force-reinstall torch=={wheel_torch} {wheel_vision} {index_option} {wheel_index}"
      - wheelyard install {project} --env {interpreter}
  - &named-wheel
    name: wheel
    unless: {wheel_torch: known}
    say: "{publisher} has {public_wheel}. This checks that its binaries fit, and installs it."
    run: ["wheelyard install {project} --env {interpreter}"]
  - name: wheel
    when: {published: known}
    unless: {os: macos, editable: known}
    say: Install the wheel of {project} that fits. If none does, this names the nearest torch that has one.
    run: ["wheelyard install {project} --env {interpreter}"]
  - {<<: *nearest-wheel, name: wheel-not-build}
  - {<<: *named-wheel, name: wheel-not-build}
  - name: wheel-not-build
    when: {published: known}
    unless: {os: macos, project: '^(deepspeed|torchvision|torchaudio)$'}
    say: Install a prebuilt wheel of {project}, which needs no compiler.
    run: ["wheelyard install {project} --env {interpreter}"]

  - name: release
    unless: {prerelease: known}
    say: Install {project} {release}, which goes with torch {torch_release}.
    run: ["{pip} --force-reinstall --no-deps {project}=={release} {from_index}"]
  - name: release
    when: {project: '^triton(-windows)?$'}
    say: Install the triton that goes with your torch.
    run: ["{pip} {triton}"]
  - {name: release, when: {project: ^triton$}, say: Let torch bring back the triton that it pins., run: ["{pip} torch"]}
  - name: release
    when: {project: '^(vllm|sglang|sgl-kernel)$', cause: torch-version|abi}
    unless: {traceback: '/vllm/vllm/'}
    say: Let {project} bring back the torch that it pins.
    run: ["{pip} --force-reinstall {project}=={version}"]
  - name: release
    when: {project: '^(vllm|sglang)$', cause: torch-version|abi}
    say: Reinstall {project} together with the torch that it pins.
    run: ["{pip} --force-reinstall {project}"]
  - name: release
    when: {project: '^(torchvision|torchaudio|xformers)$', cause: cuda-version|cpu-only}
    unless: {cuda: known}
    say: Install torch and {project} together, from the index of one CUDA version.
    run: ["{pip} --force-reinstall torch {project} {index_option} https://download.pytorch.org/whl/cu128"]
  - name: release
    when: {project: '^(torchvision|torchaudio|xformers)$'}
    unless: {prerelease: known, probed: known}
    say: Install torch and {project} together, so that the installer picks a pair.
    run: ["{pip} --upgrade --force-reinstall torch {project} {pair_index}"]

  - name: portable-release
    when: {os: linux}
    unless: {version: '=={portable_release}'}
    say: Install {project} {portable_release}, whose own wheels still suit older systems.
    run: ["{pip} --force-reinstall --no-deps --no-build-isolation --no-cache-dir {project}=={portable_release}"]

  - name: rebuild
    unless: {project: '^(torch|torchvision|torchaudio|triton(-windows)?|bitsandbytes|numpy|scipy)$', traceback: _import_module_from_library}
    say: Build {the_package} from source on this machine, against the installed torch.{where}
    run:
      - "{enter}"
      - "{force_build}"
      - "{force_cuda}"
      - "{for_gpu}"
      - "{clean}"
      - "{pip} --force-reinstall --no-deps --no-build-isolation --no-cache-dir {rebuild_target}"

  - name: rebuild
    when: {traceback: _import_module_from_library}
    say: Make torch compile it again, in a new folder.
    run: [export TORCH_EXTENSIONS_DIR=torch_extensions]

  - name: upgrade
    when: {project: '^(xformers|bitsandbytes|vllm|torchao|deepspeed|transformers|diffusers|accelerate|peft|scipy|pandas|numba|scikit-\w+)$'}
    say: Upgrade {project}.
    run: ["{pip} --upgrade {project}"]
  - {name: upgrade, when: {project: ^flashinfer$}, say: Upgrade flashinfer., run: ["{pip} --upgrade flashinfer-python"]}

  - name: built-torch
    say: Change to torch {new_torch}, which has what {the_package} was built against.
    run: ["{change_torch}"]
  - name: runtime-torch
    say: Change to torch {new_torch} for CUDA {new_cuda}, whose runtime {the_package} can use.
    run: ["{change_torch}"]
  - name: cuda-torch
    unless: {os: macos}
    say: Install the build of torch {new_torch} for CUDA {new_cuda}.
    run: ["{change_torch}"]
  - {name: cuda-torch, when: {os: macos}, say: "macOS has no CUDA. Run on the device \"mps\" or \"cpu\", with CPU builds of the packages."}
  - name: cuda-torch
    say: Install a CUDA build of torch.
    run: ["uv pip install --python {interpreter} torch --reinstall --torch-backend auto"]
  - name: gpu-torch
    when: {capability: known}
    say: Change to torch {new_torch} for CUDA {new_cuda}, which has code for your GPU.
    run: ["{change_torch}"]
  - name: gpu-torch
    unless: {capability: known}
    say: Install a torch that covers your GPU, which takes CUDA 12.8 or newer for Blackwell, and 12.6 or older up to Volta.
    run: ["{pip} --upgrade --force-reinstall torch torchvision {index_option} https://download.pytorch.org/whl/cu128"]
  - name: reinstall-torch
    unless: {prerelease: known}
    say: Reinstall torch with the libraries that it needs.
    run: ["{pip} --force-reinstall torch=={torch_release} {from_index}"]
  - {name: reinstall-torch, say: Reinstall torch with the libraries that it needs., run: ["{pip} --force-reinstall torch {pair_index}"]}

  - name: unsupported-gpu
    say: No wheel or rebuild of {project} runs on this GPU; {gpu_unsupported}. Most programs fall back on that once it is gone.
    run: ["{uninstall} {project}"]
  - name: find-gpu
    say: Check that the driver is installed, that a container was started with --gpus all, and CUDA_VISIBLE_DEVICES.
    run: [nvidia-smi]
  - name: redistributable
    say: Update the Visual C++ runtime, and import torch before other packages.
    run: ["winget install Microsoft.VCRedist.2015+.x64"]
  - name: nvidia-library
    unless: {os: windows}
    say: Install {library} beside torch, and let the loader find it.
    run: ['{pip} "{library_requirement}"', "export LD_LIBRARY_PATH={nvidia_folders}:$LD_LIBRARY_PATH"]
  - {name: driver, when: {os: windows}, say: "Update the NVIDIA driver to {new_driver} or newer."}
  - name: driver
    say: Update the NVIDIA driver to {new_driver} or newer, and restart. In a container or WSL, update the host's. On Ubuntu, that is
    run: ["sudo apt-get install -y nvidia-driver-{driver_branch}"]

  - name: toolkit
    when: {os: windows}
    say: Install CUDA toolkit {new_toolkit}, and build from the "x64 Native Tools" prompt.{where}
    run:
      - winget install Nvidia.CUDA --version {new_toolkit}
      - 'export CUDA_HOME=C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v{new_toolkit}'
      - "{retry}"
  - name: toolkit
    when: {in_conda: known, toolkit_unsettled: known}
    say: Install the toolkit of torch's own CUDA version in the conda environment, and build with it.{where}
    run: ["{conda} -c nvidia/label/cuda-{torch_cuda}.0 cuda-toolkit", "export CUDA_HOME={conda_home}", "{retry}"]
  - name: toolkit
    when: {toolkit_unsettled: known}
    unless: {os: macos}
    say: Build with the toolkit of torch's own CUDA version, from NVIDIA's repository.{where}
    run:
      - export CUDA_HOME=/usr/local/cuda-{torch_cuda}
      - sudo apt-get install -y cuda-toolkit-$(echo $CUDA_HOME | cut -d- -f2 | tr . -)
      - export PATH=$CUDA_HOME/bin:$PATH
      - "{retry}"
  - name: toolkit
    when: {in_conda: known, new_toolkit: '>=12'}
    say: Install CUDA toolkit {new_toolkit} in the conda environment, and build with it.{where}
    run: ["{conda} -c conda-forge cuda-toolkit={new_toolkit}", "export CUDA_HOME={conda_home}", "{retry}"]
  - name: toolkit
    when: {in_conda: known, new_toolkit: '>=11.3'}
    say: Install CUDA toolkit {new_toolkit} in the conda environment, and build with it.{where}
    run: ["{conda} -c nvidia/label/cuda-{new_toolkit}.0 cuda-toolkit", "export CUDA_HOME={conda_home}", "{retry}"]
  - name: toolkit
    unless: {os: macos}
    say: Build with CUDA toolkit {new_toolkit}, from NVIDIA's repository.{where}
    run:
      - sudo apt-get install -y cuda-toolkit-{new_toolkit_major}-{new_toolkit_minor}
      - export CUDA_HOME=/usr/local/cuda-{new_toolkit}
      - export PATH=$CUDA_HOME/bin:$PATH
      - "{retry}"
  - {name: toolkit, say: "macOS has no CUDA, so {the_package} cannot be built there. Leave it out, or use Linux."}

  - name: host-compiler
    when: {os: windows}
    say: Tell nvcc and the C++ library to accept each other. If that fails, use an older MSVC toolset or a newer toolkit.{where}
    run: ['export NVCC_APPEND_FLAGS="-allow-unsupported-compiler -D_ALLOW_COMPILER_AND_STL_VERSION_MISMATCH"', "{retry}"]
  - name: host-compiler
    when: {in_conda: known}
    say: Build with GCC {newest_gcc}, which the toolkit and torch accept.{where}
    run:
      - "{conda} -c conda-forge gcc={newest_gcc} gxx={newest_gcc}"
      - export CC={conda_home}/bin/gcc CXX={conda_home}/bin/g++
      - "{retry}"
  - name: host-compiler
    say: Build with GCC {newest_gcc}, which the toolkit and torch accept.{where}
    run: ["sudo apt-get install -y g++-{newest_gcc}", "export CC=gcc-{newest_gcc} CXX=g++-{newest_gcc}", "{retry}"]

  - name: compiler
    when: {os: windows}
    say: Install Visual Studio's C++ tools, and run from their "x64 Native Tools" prompt, where cl.exe is on PATH.
    run: ['winget install Microsoft.VisualStudio.2022.BuildTools --override "--passive --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended"']
  - {name: compiler, say: Install a C and C++ compiler., run: [sudo apt-get install -y build-essential]}
