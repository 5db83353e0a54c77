# The facts that doctor's rules test and its commands are filled in with, beside the built-in ones.
# Of the rows with one name, the first that gives a value counts. docs/reference/doctor-rules.md
# explains the keys.
facts:
  # The error's line.
  - {name: caught, in: line, pattern: 'Warning: |^WARNING|Failed to load image Python extension|warnings?\.warn'}
  - {name: binary, in: traceback, pattern: '(?<![^\s''"(])([^\s''"(]{1,1000}\.so[.\d]{0,12}):\s{0,40}\z'}
  - {name: binary, in: line, pattern: '\((?:required by)? ?(\S{1,1000}\.so)[.\d]{0,12}\)'}
  - {name: binary, in: line, pattern: '(\S{1,1000}\.(?:pyd|so))\b'}
  - {name: file, in: traceback, last: true, pattern: 'File "(/[^"\n]{1,400}\.py)"'}
  - {name: torch_loading, in: traceback, pattern: '[/\\]torch[/\\]{1,2}__init__\.py(?![\s\S]*?\.py\b)|from torch\._C import(?![\s\S]*?\.py\b)'}
  - {name: compiled_on_demand, pattern: '_jit_compile|torch_extensions|Error building extension|Op Builder|triton[/\\]{1,2}(?:runtime|backends|common|compiler)|cuda_utils\.c|_inductor|Ninja is required|will be disabled|flashinfer[/\\]{1,2}jit'}

  # The module at fault: by its binary, the message, the last frame outside the tools, or an import.
  - {name: module, in: binary, pattern: '-packages[/\\]{1,2}(?:[^/\\]{1,200}\.egg[/\\])?(\w{1,80})[/\\]'}
  - {name: module, in: binary, pattern: '(?:^|[/\\])([A-Za-z]\w{0,80})\.(?:cpython|abi3|cp3)[^/\\]*$'}
  - {name: module, in: binary, pattern: '(?:^|[/\\])(?:lib|_)?(torch(?:vision|audio|codec)|pyg|bitsandbytes|flash_attn\w{0,20}|gymtorch)[\w.]{0,30}$'}
  - {name: module, unless: {traceback: _import_module_from_library}, in: named, pattern: '^(?!pip$)([A-Za-z]\w*)'}
  - {name: module, in: traceback, last: true, pattern: 'while importing ''([\w-]{1,80})'''}
  - {name: module, in: binary, pattern: '(?<![\w.-])([A-Za-z]\w{1,80})[/\\]_(?!torch)\w{1,80}\.[^/\\]*$'}
  - {name: module, when: {binary: _torch_sox}, value: torchaudio}
  - {name: module, when: {binary: '\.triton/cache/'}, value: triton}
  - {name: module, when: {torch_loading: known}, value: torch}
  - {name: module, when: {building: known}, value: "{building}"}
  - name: module
    unless: {traceback: _import_module_from_library}
    in: traceback
    last: true
    pattern: '-packages[/\\]{1,2}(?:[^/\\\n]{1,200}\.egg[/\\])?(?!(?:torch|pip|setuptools|wheel|pkg_resources
      |_distutils_hack|pyproject_hooks|packaging|numpy|IPython|ray|click|uv|build|nvidia|transformers
      |diffusers|accelerate)[/\\])(\w{1,80})[/\\]'
  - {name: module, in: traceback, last: true, pattern: '^[ >\d-]{0,20}(?:from|import) (?!(?:torch|os|sys|numpy|setuptools|pkg_resources)\b)([A-Za-z]\w{1,80})[\w. ,]{0,200}(?:#.{0,80})?$'}
  - {name: module, in: traceback, last: true, pattern: '^ {0,8}File ([A-Za-z]\w{1,80})/'}
  - {name: import_name, in: module, pattern: '^(\w+)$'}

  # The package that an installer was building.
  - name: building
    pattern: '(?|Failed (?:building (?:wheel|editable) for|to (?:download and )?build:?(?! installable| wheel| JIT))
      |Could not build wheels for|Building (?:wheel|editable) for(?=.{1,120}(?:error|did not run))
      |Running setup\.py (?:install|develop) for|likely indicates that) ''?([A-Za-z][\w.-]{0,80}\w)'
  - {name: building, last: true, pattern: 'pip-(?:install|wheel)-\w{1,12}[/\\]{1,2}([A-Za-z][A-Za-z\d-]{1,60})(?:_[\da-f]{8}|[/\\])'}
  - {name: building, when: {text: 'subprocess-exited|Command errored|setup\.py|wheel'}, last: true, pattern: '^ {0,8}Collecting (?!git\+|https?:)([A-Za-z][\w.-]{0,80}\w)'}
  - {name: building, last: true, pattern: '(?:building|Error building extension) ''([A-Za-z]\w{1,80})[\w.]{0,80}'''}
  - name: requested
    last: true
    pattern: '(?:pip3?|mim|uv) (?:install|add)(?: -[\w-]{1,30}| "?torch(?:vision|audio)?(?:[=<>]\S{1,30})?(?= )){0,9}
      ["'']?(?!git\+|https?:|\S{1,80}\.txt|torch[=\s])([A-Za-z][\w-]{0,80}\w)(?![\w/\\:-]|\.\w)'
  - {name: requested, pattern: 'pip3? install .{0,80}git\+\S{1,200}/([A-Za-z][\w-]{1,80})'}

  # The project: by its module, or else by what the error or the text mentions.
  - name: package
    when: {line: no kernel image, text: 'not compatible with the current PyTorch|does not include kernels for this GPU'}
    value: torch
  - name: package
    in: module
    table: &packages
      {awq: autoawq-kernels, awq_ext: autoawq-kernels, awq_inference_engine: autoawq-kernels, selective_scan_cuda: mamba-ssm,
       flash_attn_3: flash-attn-3, flash_attn_3_cuda: flash-attn-3, flash_attn_interface: flash-attn-3,
       dropout_layer_norm: flash-attn, rotary_emb: flash-attn, fused_dense_lib: flash-attn,
       FlashAttention: flash-attn, flash-attention: flash-attn, amp_C: apex, fused_layer_norm_cuda: apex,
       fused_weight_gradient_mlp_cuda: apex, scaled_softmax_cuda: apex, fused_adam_cuda: apex,
       transformer_engine_extensions: transformer-engine, transformer_engine_torch: transformer-engine,
       TransformerEngine: transformer-engine, MinkowskiEngineBackend: minkowskiengine, pyg: pyg-lib,
       cpu_adam: deepspeed, fused_adam: deepspeed, async_io: deepspeed, cpu_adagrad: deepspeed,
       nvdiffrast_plugin: nvdiffrast, nvdiffrast_plugin_gl: nvdiffrast, tinycudann_bindings: tinycudann,
       tiny-cuda-nn: tinycudann, libtriton: triton, cuda_utils: triton, sgl_kernel: sgl-kernel,
       vllm_flash_attn: vllm, torio: torchaudio, mamba: mamba-ssm, mmcv-full: mmcv, mmcv_full: mmcv,
       exllama_kernels: auto-gptq, exllamav2_kernels: auto-gptq, autogptq_cuda: auto-gptq, adet: adelaidet,
       autoGPTQ: auto-gptq, AutoGPTQ: auto-gptq}
  - {name: package, in: module, pattern: '^(.+?)(?:(?:_\d)?_(?:cuda|ext|C))?$'}
  - {name: package, when: {line: 'implementation for device|_impl:'}, value: mmcv}
  - {name: package, when: {line: 'your GPU has capability', text: 'No operator found for memory_efficient_attention'}, value: xformers}
  - {name: package, when: {line: "Couldn't load custom C"}, value: torchvision}
  - {name: package, when: {line: no kernel image, cuda: known, capability: known}, unless: {torch_suits_gpu: known}, value: torch}
  - {name: package, in: mentioned, table: *packages}
  - {name: package, value: "{mentioned}"}
  - name: mentioned
    in: line
    pattern: &projects '(?<![A-Za-z\d])(flash[-_]attn|flash-attention|FlashAttention|(?i:sageattention|xformers
      |bitsandbytes|vllm|deepspeed|detectron2|pytorch3d|nvdiffrast|gsplat|flashinfer|nunchaku|torchao|apex
      |sglang|mmcv|natten|kaolin|exllamav[23]|gptqmodel|auto[-_]?gptq|torchcodec|tinycudann|groundingdino)
      |mamba[-_]ssm|causal[-_]conv1d|torch[-_](?:scatter|sparse|cluster|spline[-_]conv)|pyg[-_]lib
      |transformer[-_]engine|TransformerEngine|tiny-cuda-nn|MinkowskiEngine|simple[-_]knn
      |diff[-_]gaussian[-_]rasterization)(?![A-Za-z])'
  - {name: mentioned, value: "{requested}"}
  - {name: mentioned, in: traceback, last: true, pattern: *projects}
  - {name: mentioned, when: {text: 'triton[/\\]{1,2}(?:runtime|backends)|cuda_utils\.c|Triton Error'}, value: triton}
  # A list of packages mentions many that have no part in the error.
  - {name: mentioned, unless: {text: '(?i)^(?:\[pip3\] |\[conda\] )?(?:numpy|requests|pillow)(?:==| {2})|^[\w-]{1,60} {3,60}\d.{1,200}\n[\w-]{1,60} {3,60}\d'}, pattern: *projects}
  - {name: triton_project, when: {os: windows}, value: triton-windows}
  - {name: triton_project, value: triton}
  - {name: the_package, value: "{project}"}
  - {name: the_package, value: the package}
  - {name: version, in: installed_version, pattern: '^([^+]+)'}
  - {name: version, in: wheel_version, pattern: '^([^+]+)'}

  # What its binary was built for: by its own report, its label, or the torch that it goes with.
  - {name: label, in: installed_version, pattern: '\+(.+)'}
  - {name: label, in: wheel_version, pattern: '\+(.+)'}
  - {name: label, when: {project: xformers}, pattern: 'PyTorch \S{1,30}\+(\w{1,12}) with CUDA \w{1,6}\s{1,9}\(you\s'}
  - {name: built_torch, when: {project: xformers}, pattern: 'PyTorch (\d\.\d{1,2}\.\d)\S{0,60} with CUDA \w{1,6}\s{1,9}\(you\s'}
  - {name: built_torch, unless: {label: higher}, in: label, pattern: 'torch\.?([12]\.\d{1,2})'}
  - {name: built_torch, value: "{label_major}.{label_minor}"}
  - {name: label_major, in: label, pattern: 'pt([12])\d{1,2}c'}
  - {name: label_minor, in: label, pattern: 'pt[12](\d{1,2})c'}
  - {name: version_minor, in: version, pattern: '^(\d+\.\d+)'}
  # From 0.29.1 on, torchvision admits every torch from 2.14 on.
  - {name: built_for_any_later, when: {version: '>=0.29.1', torch: '>=2.14'}, value: "yes"}
  - name: built_torch
    when: {project: ^torchvision$}
    unless: {built_for_any_later: known}
    in: version_minor
    table: {0.5: 1.4, 0.6: 1.5, 0.7: 1.6, 0.8: 1.7, 0.9: 1.8, 0.10: 1.9, 0.11: 1.10, 0.12: 1.11, 0.13: 1.12,
            0.14: 1.13, 0.15: 2.0, 0.16: 2.1, 0.17: 2.2, 0.18: 2.3, 0.19: 2.4, 0.20: 2.5, 0.21: 2.6,
            0.22: 2.7, 0.23: 2.8, 0.24: 2.9, 0.25: 2.10, 0.26: 2.11, 0.27: 2.12, 0.28: 2.13, 0.29: 2.14}
  # From 2.11 on, torchaudio is not tied to one version of torch.
  - {name: built_torch, when: {project: ^torchaudio$, version: '>=2,<2.11'}, value: "{version_minor}"}
  - {name: built_torch, when: {project: ^torchaudio$, version: '>=2.11', torch: '<2.10'}, value: "{version_minor}"}
  - name: built_torch
    when: {project: ^torchaudio$}
    in: version_minor
    table: {0.7: 1.7, 0.8: 1.8, 0.9: 1.9, 0.10: 1.10, 0.11: 1.11, 0.12: 1.12, 0.13: 1.13}
  - {name: built_minor, in: built_torch, pattern: '^(\d+\.\d+)'}
  - {name: library_minor, in: library, pattern: '\.so\.(\d+\.\d)'}
  - {name: built_cuda, value: "{library_cuda}"}
  - {name: built_cuda, in: label, pattern: 'cu(1\d)'}
  - {name: needs_cuda, value: "{built_cuda}"}
  - name: needs_cuda
    in: project
    pattern: '^(?:flash-attn|exllama|sageatt|mamba-ssm|causal-conv1d|xformers|spas-sage-attn|nunchaku
      |nvdiffrast|tinycudann|diff-gaussian-rasterization|simple-knn|autoawq)'
  - {name: needs_cuda, in: module, pattern: _cuda$}
  - {name: wheel_url, in: line, pattern: '(https?://[\w.~:/+-]{1,600}\.whl)'}
  - {name: guessed_wheel, pattern: 'Guessing wheel URL:\s{1,9}(https://[\w.~:/+%-]{1,600}\.whl)'}
  - {name: cxx11_abi, pattern: '(?:_C\._GLIBCXX_USE_CXX11_ABI|compiled_with_cxx11_abi\(\))[\s:=)]{1,40}(True|False)'}

  # The machine.
  - {name: torch_minor, in: torch, pattern: '^(\d+\.\d+)'}
  - {name: cuda_major, in: cuda, pattern: '^(\d+)\.'}
  - {name: toolkit_major, in: toolkit, pattern: '^(\d+)\.'}
  - {name: python_minor, in: python, pattern: '^(3\.\d+)'}
  - {name: driver_major, pattern: 'too\s{1,9}old\s{1,9}\(found\s{1,9}version\s{1,9}(\d{1,2})\d{3}\)'}
  - {name: driver_major, in: driver_cuda, pattern: '^(\d+)\.'}
  - {name: capability, value: "{sm_major}.{sm_minor}"}
  - {name: capability, value: "{gpu_capability}"}
  - {name: sm_major, in: sm, pattern: '^(\d+)\d$'}
  - {name: sm_minor, in: sm, pattern: '(\d)$'}
  - {name: sm, value: "{capability_major}{capability_minor}"}
  - {name: capability_major, in: gpu_capability, pattern: '^(\d+)'}
  - {name: capability_minor, in: gpu_capability, pattern: '(\d)$'}
  - {name: jetson, pattern: '(?i)jetson|jetpack|tegra|\borin\b|\bl4t\b'}
  # The versions of CUDA, for torch or a toolkit, that have code for the GPU.
  - name: gpu_min_cuda
    in: capability
    table: {8.0: 11.0, 8.6: 11.1, 8.7: 11.4, 8.9: 11.8, 9.0: 11.8, 10.0: 12.8, 10.1: 12.8, 10.3: 12.9,
            11.0: 13.0, 12.0: 12.8, 12.1: 12.9}
  - {name: gpu_min_cuda, value: "0"}
  - {name: gpu_max_cuda, when: {capability: '<5.0'}, value: "11.8"}
  - {name: gpu_max_cuda, when: {capability: '<7.5'}, value: "12.6"}
  - {name: gpu_max_cuda, value: "99"}
  - {name: older_arch, when: {capability: '>9.0'}, value: "9.0"}
  - {name: older_arch, when: {capability: '>8.6'}, value: "8.6"}
  - {name: older_arch, when: {capability: '>8.0'}, value: "8.0"}
  - {name: older_arch, value: "7.5"}
  - {name: torch_suits_gpu, when: {cuda: '>={gpu_min_cuda},<={gpu_max_cuda}', capability: known}, value: "yes"}

  # The interpreter, and how to install into it. An isolated build's environment is not the user's.
  - name: prefix
    last: true
    pattern: '(?:(?<=-[IL])|(?<![^\s''"(=]))(?!\S{0,300}?(?:pip-build-env|/uv/|/\.\.\.|/path/to|/\.tmp))((?:/[\w.@+-]{1,80}){1,20}?)/lib(?:64)?/python3\.\d{1,2}t?/(?:site|dist)-packages'
  - name: prefix
    last: true
    pattern: '(?<!\w)(?![^\n"]{0,300}?(?:pip-build-env|[/\\]uv[/\\]|\.\.\.))([A-Za-z]:[/\\][^\n"''<>|:*?]{1,200}?)[/\\]{1,2}[Ll]ib[/\\]{1,2}site-packages'
  - {name: prefix, in: given_interpreter, pattern: '^(.+?)[/\\](?:bin/|Scripts\\)?python[\w.]*$'}
  - {name: in_conda, in: prefix, pattern: '(?i)conda|miniforge|mambaforge|micromamba|[/\\]envs[/\\]'}
  - {name: in_conda, unless: {prefix: known}, pattern: '(?i)conda'}
  - {name: python_path, value: "{given_interpreter}"}
  - {name: python_path, when: {prefix: '^/usr(/local)?$|/\.local$'}, value: "python{python_minor}"}
  - {name: python_path, when: {prefix: '^/'}, value: "{prefix}/bin/python"}
  - {name: python_path, when: {prefix: '(?i)env[\w.-]*$'}, unless: {in_conda: known}, value: '{prefix}\Scripts\python.exe'}
  - {name: python_path, value: '{prefix}\python.exe'}
  - {name: interpreter, command: "{python_path}"}
  - {name: interpreter, command: python}
  - {name: uses_uv, when: {probed: known, given_interpreter: known}, unless: {"version:pip": known}, value: "yes"}
  - {name: uses_uv, unless: {probed: known}, pattern: '\buv (?:pip|sync|add|run|venv)\b|[/\\]uv[/\\](?:builds|cache|sdists|archive|environments)|The build backend returned an error'}
  - {name: pip, when: {uses_uv: known}, command: "uv pip install --python {interpreter}"}
  - {name: pip, command: "{interpreter} -m pip install"}
  # uv lets UV_DEFAULT_INDEX override --index-url.
  - {name: index_option, when: {uses_uv: known}, command: --default-index}
  - {name: index_option, command: --index-url}
  - {name: uninstall, when: {uses_uv: known}, command: "uv pip uninstall --python {interpreter}"}
  - {name: uninstall, command: "{interpreter} -m pip uninstall -y"}
  - {name: conda, when: {in_conda: known}, command: "conda install -y -p {prefix}"}
  - {name: conda, command: conda install -y}
  - {name: conda_home, when: {in_conda: known}, command: "{prefix}"}
  - {name: conda_home, unless: {os: windows}, command: $CONDA_PREFIX}
  - {name: shell, when: {os: windows, text: '\bPS [A-Z]:\\'}, value: powershell}
  - {name: shell, when: {os: windows}, value: cmd}
  - {name: shell, value: sh}

  # The releases that go with a torch.
  - name: vision_release
    in: torch_release
    table: &vision
      {1.10.0: 0.11.1, 1.10.1: 0.11.2, 1.10.2: 0.11.3, 1.11.0: 0.12.0, 1.12.0: 0.13.0, 1.12.1: 0.13.1,
       1.13.0: 0.14.0, 1.13.1: 0.14.1, 2.0.0: 0.15.1, 2.0.1: 0.15.2, 2.1.0: 0.16.0, 2.1.1: 0.16.1,
       2.1.2: 0.16.2, 2.2.0: 0.17.0, 2.2.1: 0.17.1, 2.2.2: 0.17.2, 2.3.0: 0.18.0, 2.3.1: 0.18.1,
       2.4.0: 0.19.0, 2.4.1: 0.19.1, 2.5.0: 0.20.0, 2.5.1: 0.20.1, 2.6.0: 0.21.0, 2.7.0: 0.22.0,
       2.7.1: 0.22.1, 2.8.0: 0.23.0, 2.9.0: 0.24.0, 2.9.1: 0.24.1, 2.10.0: 0.25.0, 2.11.0: 0.26.0,
       2.12.0: 0.27.0, 2.12.1: 0.27.1, 2.13.0: 0.28.0, 2.14.0: 0.29.0, 2.14.1: 0.29.1, 2.15.0: 0.29.2,
       2.16.0: 0.29.2}
  - {name: release, when: {project: ^torchvision$}, value: "{vision_release}"}
  - name: release
    when: {project: ^torchaudio$}
    in: torch_release
    table: {1.11.0: 0.11.0, 1.12.0: 0.12.0, 1.12.1: 0.12.1, 1.13.0: 0.13.0, 1.13.1: 0.13.1, 2.0.0: 2.0.1, 2.0.1: 2.0.2}
  - {name: release, when: {project: ^torchaudio$, torch: '>=2.1,<2.12'}, value: "{torch_release}"}
  - name: release
    when: {project: ^xformers$}
    in: torch_release
    table: {1.13.1: 0.0.16, 2.0.0: 0.0.19, 2.0.1: 0.0.22, 2.1.0: 0.0.22.post7, 2.1.1: 0.0.23,
            2.1.2: 0.0.23.post1, 2.2.0: 0.0.24, 2.2.1: 0.0.25, 2.2.2: 0.0.25.post1, 2.3.0: 0.0.26.post1,
            2.3.1: 0.0.27, 2.4.0: 0.0.27.post2, 2.4.1: 0.0.28.post1, 2.5.0: 0.0.28.post2,
            2.5.1: 0.0.28.post3, 2.6.0: 0.0.29.post3, 2.7.0: 0.0.30, 2.7.1: 0.0.31.post1,
            2.8.0: 0.0.32.post2, 2.9.0: 0.0.33.post1, 2.9.1: 0.0.33.post2, 2.10.0: 0.0.34}
  - {name: release, when: {project: ^xformers$, torch: '>=2.11'}, value: 0.0.35}
  - {name: release, when: {project: ^torchcodec$, torch: '>=2.11'}, value: 0.17.0}
  - {name: release, when: {project: ^torchao$, torch: '>=2.11'}, value: 0.17.0}
  - name: release
    when: {project: ^torchcodec$}
    in: torch_minor
    table: {2.5: 0.1.1, 2.6: 0.2.1, 2.7: "0.5", 2.8: 0.7.0, 2.9: 0.9.1, 2.10: 0.10.0}
  - name: release
    when: {project: ^torchao$}
    in: torch_release
    table: {2.7.1: 0.12.0, 2.8.0: 0.13.0, 2.9.0: 0.14.1, 2.9.1: 0.15.0, 2.10.0: 0.16.0}
  - name: triton_release
    in: torch_minor
    table: {2.0: 2.0, 2.1: 2.1, 2.2: 2.2, 2.3: 2.3, 2.4: 3.0, 2.5: 3.1, 2.6: 3.2, 2.7: 3.3, 2.8: 3.4,
            2.9: 3.5, 2.10: 3.6, 2.11: 3.6, 2.12: 3.7, 2.13: 3.7, 2.14: 3.8, 2.15: 3.9}
  - {name: triton, when: {os: windows, triton_release: '>=3.2'}, command: '"triton-windows=={triton_release}.*"'}
  - {name: triton, when: {os: windows, triton_release: '<3.2'}, command: '"triton-windows<3.2"'}
  - {name: triton, when: {os: windows}, command: triton-windows}
  - {name: triton, command: '"triton=={triton_release}.*"'}
  - {name: numpy_limit, when: {line: "attribute '(?:float|int|bool|object|str|complex)'"}, value: "1.24"}
  - {name: numpy_limit, value: "2"}
  # The last releases whose own wheels load on glibc 2.31 and with the old C++ ABI.
  - {name: portable_release, in: project, table: {flash-attn: 2.7.4.post1, mamba-ssm: 2.2.4, causal-conv1d: 1.5.0.post8}}
  # PyPI's builds come from PyPI, which may be all that the machine can reach.
  - {name: from_index, when: {cuda: '=={pypi_cuda}'}, command: ""}
  - {name: from_index, unless: {project: torchcodec}, command: "{index_option} {torch_index}"}
  - {name: from_index, command: ""}
  - {name: pair_index, when: {os: windows}, unless: {cuda: known}, command: "{index_option} https://download.pytorch.org/whl/cu128"}
  - {name: pair_index, command: "{from_index}"}

  # The torch to change to. The program finds new_torch, new_cuda and new_index from the first three.
  - {name: wants_torch, when: {cause: torch-version|prerelease}, value: "=={built_torch}.*"}
  - {name: wants_torch, when: {cause: torch-version}, value: "=={exporting_torch}"}
  - {name: wants_torch, unless: {cause: torch-version}, value: ">=1.13,<2.16"}
  - {name: suitable_cuda, value: "{wants_cuda},>={gpu_min_cuda},<={gpu_max_cuda},<={driver_limit}.99"}
  - {name: usual_cuda, when: {cause: build-cuda-mismatch}, value: "{toolkit}"}
  - {name: usual_cuda, when: {cuda: '>0'}, unless: {cause: driver-too-old}, value: "{cuda}"}
  - {name: usual_cuda, when: {driver_cuda: '<12.8'}, value: "{driver_cuda}"}
  - {name: usual_cuda, value: "12.8"}
  - {name: wants_cuda, when: {cause: build-cuda-mismatch}, value: "=={toolkit_major}.*"}
  - {name: wants_cuda, when: {cause: cuda-version|cpu-torch}, value: "=={built_cuda}.*"}
  - {name: wants_cuda, when: {cause: cuda-version|driver-too-old}, unless: {driver_major: known}, value: "<{cuda_major}"}
  - {name: wants_cuda, when: {cause: driver-too-old}, unless: {driver_major: known, driver: known}, value: "<13"}
  - {name: wants_cuda, unless: {cause: build-cuda-mismatch|cuda-version}, value: ">0"}
  - {name: driver_limit, value: "{driver_major}"}
  - {name: driver_limit, value: "99"}
  # Its companions change with it, unless they are known to be absent.
  - {name: new_vision_release, in: new_torch, table: *vision}
  - {name: new_vision, when: {probed: known}, unless: {"version:torchvision": known}, command: ""}
  - {name: new_vision, command: "torchvision=={new_vision_release}"}
  - {name: new_vision, command: torchvision}
  - {name: new_audio, when: {probed: known}, unless: {"version:torchaudio": known}, command: ""}
  - {name: new_audio, when: {new_torch: '>=2.1,<2.12'}, command: "torchaudio=={new_torch}"}
  - {name: new_audio, when: {new_torch: '<2.1'}, command: torchaudio}
  - {name: new_audio, command: ""}
  - {name: wheel_vision_release, in: wheel_torch, table: *vision}
  - {name: wheel_vision, when: {probed: known}, unless: {"version:torchvision": known}, command: ""}
  - {name: wheel_vision, command: "torchvision=={wheel_vision_release}"}
  - {name: wheel_vision, command: torchvision}
  - {name: new_from_index, when: {new_on_pypi: known}, command: ""}
  - {name: new_from_index, command: "{index_option} {new_index}"}
  - {name: change_torch, command: "{pip} --force-reinstall torch=={new_torch} {new_vision} {new_audio} {new_from_index}"}

  # The toolkit to build with, and the driver to run with.
  - {name: new_toolkit, when: {cuda: '>={gpu_min_cuda}'}, unless: {cuda: '<{least_toolkit}'}, value: "{cuda}"}
  - {name: new_toolkit, when: {gpu_min_cuda: '>=12.8'}, value: "{gpu_min_cuda}"}
  - {name: new_toolkit, when: {toolkit: '<11.8'}, unless: {least_toolkit: '>11.8'}, value: "11.8"}
  - {name: new_toolkit, when: {least_toolkit: '>12.8'}, value: "{least_toolkit}"}
  - {name: new_toolkit, value: "12.8"}
  - {name: toolkit_unsettled, unless: {cuda: known, gpu_min_cuda: '>=12.8', least_toolkit: '>=12'}, value: "yes"}
  - {name: torch_cuda, command: '$({interpreter} -c "import torch; print(torch.version.cuda)")'}
  - {name: new_toolkit_major, in: new_toolkit, pattern: '^(\d+)'}
  - {name: new_toolkit_minor, in: new_toolkit, pattern: '\.(\d+)'}
  - {name: toolkit_home, pattern: '(/(?:usr/local|opt)/cuda[\d.-]{0,6})/'}
  - {name: toolkit_home, value: /usr/local/cuda}
  - {name: newest_gcc, when: {toolkit: '<11'}, value: "7"}
  - {name: newest_gcc, when: {toolkit: '<11.8'}, value: "10"}
  - {name: newest_gcc, when: {toolkit: '>=12.4'}, value: "13"}
  - {name: newest_gcc, when: {toolkit: '>=12'}, value: "12"}
  - {name: newest_gcc, when: {stated_gcc: '<11'}, value: "{stated_gcc}"}
  - {name: newest_gcc, when: {cuda: '<11.8'}, value: "10"}
  - {name: newest_gcc, value: "11"}
  - {name: stated_gcc, pattern: 'gcc\s{1,9}versions\s{1,9}later\s{1,9}than\s{1,9}(\d{1,2})\s'}
  - {name: driver_for_cuda, when: {symbol_cuda: known}, value: "{symbol_cuda}"}
  - {name: driver_for_cuda, when: {cause: ptx-too-new, cuda: '>=12'}, value: "13.0"}
  - {name: driver_for_cuda, when: {cuda: '>=11'}, unless: {driver_major: '>={cuda_major}'}, value: "{cuda}"}
  - {name: driver_for_cuda, value: "13.0"}
  # Each driver runs what the older ones did, and this branch is still packaged.
  - {name: driver_branch, when: {new_driver: '>580'}, in: new_driver, pattern: '^(\d+)'}
  - {name: driver_branch, value: "580"}

  # Building. A name from a paste is installed only if it is known, or if the user asked for it.
  - {name: target, when: {source_folder: known}, command: .}
  - {name: target, when: {project: known}, command: '"git+{source_url}#subdirectory={source_subdir}"'}
  - {name: target, when: {project: known}, command: "git+{source_url}"}
  - {name: target, when: {text: 'setup\.py (?:install|develop|build)(?! for| did)|install (?:-\S{1,30} ){0,4}\.(?!\S)|Obtaining file:'}, command: .}
  - {name: target, when: {project: ^apex$}, command: "git+https://github.com/NVIDIA/apex"}
  - {name: target, when: {published: known}, command: "{project}"}
  - {name: target, when: {project: '^(transformer-engine|auto-gptq|autoawq-kernels)$'}, command: "{project}"}
  - {name: target, when: {project: ^flashinfer$}, command: flashinfer-python}
  - {name: target, when: {text: '^ {0,8}Collecting |was included because|Failed to (?:download and )?build:? [\w.-]{1,80}=='}, unless: {text: '^ {0,8}(?:Processing|Cloning) '}, command: "{building}"}
  - {name: target, unless: {text: 'pip3? install .{0,80}git\+'}, command: "{requested}"}
  - {name: target, command: .}
  - {name: enter, command: "cd {source_folder}"}
  - {name: enter, command: ""}
  - {name: where, unless: {source_folder: known}, when: {target: '^\.$', retry: .}, value: " Run the last command in its source folder."}
  - {name: where, value: ""}
  - {name: retry, when: {compiled_on_demand: known}, unless: {text: 'subprocess-exited|Failed building wheel|setup\.py'}, command: ""}
  - {name: retry, command: "{pip} --no-build-isolation {target}"}
  # Without these, a project's build script downloads a wheel, or leaves the CUDA code out.
  - name: build_switch
    in: project
    table: {flash-attn: FLASH_ATTENTION_FORCE_BUILD=TRUE, flash-attn-3: FLASH_ATTENTION_FORCE_BUILD=TRUE,
            mamba-ssm: MAMBA_FORCE_BUILD=TRUE, causal-conv1d: CAUSAL_CONV1D_FORCE_BUILD=TRUE,
            fast-hadamard-transform: FAST_HADAMARD_TRANSFORM_FORCE_BUILD=TRUE,
            transformer-engine: NVTE_PYTORCH_FORCE_BUILD=TRUE, gptqmodel: GPTQMODEL_FORCE_BUILD=1,
            mmcv: MMCV_WITH_OPS=1}
  - {name: force_build, when: {project: ^apex$}, command: export APEX_CUDA_EXT=1}
  - {name: force_build, command: "export {build_switch}"}
  - {name: force_build, command: ""}
  - {name: force_cuda, when: {project: ^apex$}, command: export APEX_CPP_EXT=1}
  - {name: force_cuda, when: {cause: extension-}, unless: {project: ^(vllm|transformer-engine|flash-attn)$}, command: export FORCE_CUDA=1}
  - {name: force_cuda, command: ""}
  - {name: for_gpu, when: {project: ^tinycudann$, sm: ^87$}, command: export TCNN_CUDA_ARCHITECTURES=86}
  - {name: for_gpu, when: {project: ^tinycudann$}, command: "export TCNN_CUDA_ARCHITECTURES={sm}"}
  - {name: for_gpu, when: {project: ^flash-attn$, capability_major: '>=8'}, command: "export FLASH_ATTN_CUDA_ARCHS={capability_major}0"}
  - {name: for_gpu, when: {capability: '==12.1'}, command: export TORCH_CUDA_ARCH_LIST=12.0+PTX}
  - {name: for_gpu, command: "export TORCH_CUDA_ARCH_LIST={capability}"}
  - {name: for_gpu, command: ""}
  - {name: clean, when: {target: '^\.$'}, command: "{interpreter} setup.py clean --all"}
  - {name: clean, command: ""}
  - {name: rebuild_target, when: {editable: known}, command: -e .}
  - {name: rebuild_target, when: {project: ^transformer-engine$}, command: --no-binary transformer-engine-torch transformer-engine-torch}
  - {name: rebuild_target, when: {target: '^[\w-]+$'}, unless: {target: ^git}, command: "--no-binary {target} {target}"}
  - {name: rebuild_target, command: "{target}"}
  - name: dev_package
    in: needed_file
    table: {EGL/egl.h: libegl1-mesa-dev, GL/gl.h: libgl1-mesa-dev, GL/glew.h: libglew-dev, GL/glu.h: libglu1-mesa-dev,
            KHR/khrplatform.h: libgl1-mesa-dev, GL: libgl1-mesa-dev, EGL: libegl1-mesa-dev, libaio.h: libaio-dev,
            aio: libaio-dev, google/dense_hash_map: libsparsehash-dev, cblas.h: libopenblas-dev,
            openblas: libopenblas-dev, glm/glm.hpp: libglm-dev, Eigen/Dense: libeigen3-dev,
            Eigen/Core: libeigen3-dev, mpi.h: libopenmpi-dev, numa.h: libnuma-dev, numa: libnuma-dev,
            omp.h: libomp-dev, crypt.h: libcrypt-dev, zlib.h: zlib1g-dev, z: zlib1g-dev, png.h: libpng-dev,
            jpeglib.h: libjpeg-dev, sox.h: libsox-dev, infiniband/verbs.h: libibverbs-dev,
            infiniband/mlx5dv.h: libibverbs-dev, nccl.h: libnccl-dev, nccl: libnccl-dev, stdlib.h: libc6-dev,
            stdio.h: libc6-dev, X11/Xlib.h: libx11-dev, pybind11/pybind11.h: pybind11-dev,
            libavcodec/avcodec.h: libavcodec-dev, stdc++: g++}
  - name: system_package
    in: library
    table: {libGL.so.1: libgl1, libEGL.so.1: libegl1, libglib-2.0.so.0: libglib2.0-0, libSM.so.6: libsm6,
            libgthread-2.0.so.0: libglib2.0-0, libXext.so.6: libxext6, libXrender.so.1: libxrender1,
            libX11.so.6: libx11-6, libxcb.so.1: libxcb1, libgomp.so.1: libgomp1, libnuma.so.1: libnuma1,
            libopenblas.so.0: libopenblas-dev, libsndfile.so: libsndfile1, libibverbs.so.1: libibverbs1,
            libaio.so.1: libaio-dev, libsox.so: libsox-dev, libmpi.so.40: libopenmpi-dev,
            libmpi_cxx.so.40: libopenmpi-dev, libomp.so: libomp-dev}
  - {name: library_requirement, when: {library: cusparseLt|nccl|nvshmem, cuda_major: '>=13'}, value: "{library_package}-cu{cuda_major}"}
  - {name: library_requirement, when: {library: 'cudnn\w*\.so\.8'}, value: "nvidia-cudnn-cu12<9"}
  - {name: library_requirement, when: {library_cuda: '>=13'}, value: "{library_package}"}
  - {name: library_requirement, when: {library_cuda: '>=11'}, value: "{library_package}-cu{library_cuda}"}
  - {name: library_requirement, when: {cuda_major: '>=11,<13'}, value: "{library_package}-cu{cuda_major}"}
  - {name: library_requirement, unless: {library_cuda: known}, value: "{library_package}-cu12"}
  - name: nvidia_folders
    unless: {os: windows}
    command: '$({interpreter} -c "import glob, nvidia; print('':''.join(d for p in nvidia.__path__ for d in glob.glob(p + ''/*/lib'')))")'
