# Where the public wheels of popular projects are. docs/reference/sources.md explains the keys.
# The places and names come from the publishers' READMEs and from their users' install scripts.
# None was checked against its live host.

# Tried after a source's own `labels`, and for a place that the user names.
labels:
  - "*{cuda}*torch{torch_from}andhigher*"
  - "*{cuda}*torch{torch}cxx11abi{abi}*"
  - "*{cuda}*torch{torch}*"
  - "*{cuda}.torch.{torch}*"
  - "*torch{torch}*{cuda}*"
  - "*pt{torch}{cuda}*"
  - "*pt{torch_short}{cuda}*"
  - "*torch{torch_digits}{cuda}*"
  - "*{cuda}torch{torch_digits}cxx11abi{abi}*"
  - "*{cuda}torch{torch_short}"
  - "*torch{torch}*"
  - "*{cuda}*"

sources:
  # The one source of a project that is not listed below.
  - {name: pypi, publisher: PyPI, index: "https://pypi.org/simple/"}

  # Projects' own wheels.
  - name: pytorch
    publisher: PyTorch
    index: https://download.pytorch.org/whl/{cuda}/
    labels: ["{cuda}"]
  - name: flash-attention
    publisher: Dao-AILab
    github: Dao-AILab/flash-attention
    os: linux
    labels: &dao ["{cuda}torch{torch}cxx11abi{abi}"]
  - {name: causal-conv1d, publisher: Dao-AILab, github: Dao-AILab/causal-conv1d, os: linux, labels: *dao}
  - {name: mamba, publisher: state-spaces, github: state-spaces/mamba, os: linux, labels: *dao}
  - name: exllamav2
    publisher: turboderp-org
    github: turboderp-org/exllamav2
    labels: &turboderp ["{cuda}.torch{torch}"]
  - {name: exllamav3, publisher: turboderp-org, github: turboderp-org/exllamav3, labels: *turboderp}
  - {name: nunchaku, publisher: nunchaku-ai, github: nunchaku-ai/nunchaku, labels: ["{cuda}torch{torch}", "torch{torch}"]}
  - {name: gptqmodel, publisher: ModelCloud, github: ModelCloud/GPTQModel, labels: ["{cuda}torch{torch}"]}
  - {name: vllm, publisher: vllm-project, github: vllm-project/vllm, os: linux, labels: ["{cuda}"]}
  - name: pyg
    publisher: PyG
    links: https://data.pyg.org/whl/torch-{torch_base}+{cuda}.html
    labels: ["pt{torch_short}{cuda}"]
  - {name: flashinfer, publisher: flashinfer-ai, index: "https://flashinfer.ai/whl/{cuda}/", os: linux, labels: ["{cuda}"]}
  - name: openmmlab
    publisher: OpenMMLab
    links: https://download.openmmlab.com/mmcv/dist/{cuda}/torch{torch_base}/index.html
  - {name: natten, publisher: SHI-Labs, links: "https://whl.natten.org/", labels: ["torch{torch_digits}{cuda}"]}
  - name: kaolin
    publisher: NVIDIA
    links: https://nvidia-kaolin.s3.us-east-2.amazonaws.com/torch-{torch}_{cuda}.html
  - {name: gsplat, publisher: nerfstudio-project, index: "https://docs.gsplat.studio/whl/", labels: ["pt{torch_short}{cuda}"]}

  # Builders of other people's projects.
  - name: astral
    publisher: Astral
    index: https://wheels.astral.sh/simple/{cuda}/
    os: linux
    labels: ["*{cuda}.torch.{torch}", "{cuda}torch{torch}cxx11abi{abi}"]
  - name: comfy-forge
    publisher: Comfy-Forge
    index: https://comfy-forge.github.io/cuda-wheels/
    labels: ["{cuda}torch{torch}", "{cuda}torch{torch_short}"]
  - name: miropsota
    publisher: MiroPsota
    index: https://miropsota.github.io/torch_packages_builder/
    labels: ["*pt{torch}{cuda}"]
  - name: mjun0812
    publisher: mjun0812
    github: mjun0812/flash-attention-prebuild-wheels
    labels: ["{cuda}torch{torch}*"]
  - {name: kingbri1, publisher: kingbri1, github: kingbri1/flash-attention, labels: *dao}
  - name: windreamer
    publisher: windreamer
    links: https://windreamer.github.io/flash-attention3-wheels/{cuda}_torch{torch_digits}/
  - name: woct0rdho-sage
    publisher: woct0rdho
    github: woct0rdho/SageAttention
    os: windows
    labels: &woct0rdho ["{cuda}torch{torch_from}andhigher*", "{cuda}torch{torch}*"]
  - {name: woct0rdho-sparge, publisher: woct0rdho, github: woct0rdho/SpargeAttn, os: windows, labels: *woct0rdho}

# These projects import triton, which torch brings only on Linux.
x-triton: &triton
  - {torch: "<2.7", requirement: "triton-windows<3.3; os_name == 'nt'"}
  - {torch: "==2.7.*", requirement: "triton-windows<3.4; os_name == 'nt'"}
  - {torch: "==2.8.*", requirement: "triton-windows<3.5; os_name == 'nt'"}
  - {torch: "==2.9.*", requirement: "triton-windows<3.6; os_name == 'nt'"}
  - {torch: ">=2.10,<2.12", requirement: "triton-windows<3.7; os_name == 'nt'"}
  - {torch: ">=2.12,<2.14", requirement: "triton-windows<3.8; os_name == 'nt'"}
  - {torch: "==2.14.*", requirement: "triton-windows<3.9; os_name == 'nt'"}
  - {torch: "==2.15.*", requirement: "triton-windows<3.10; os_name == 'nt'"}
  - {torch: ">=2.16", requirement: "triton-windows; os_name == 'nt'"}

projects:
  # Attention and sequence models.
  - name: flash-attn
    aliases: [flash-attention, flashattention, flash-attn-2, flash-attention-2]
    own: flash-attention
    others: [astral, mjun0812, kingbri1, comfy-forge]
    gpus:
      capability: ">=8.0"
      title: flash-attn 2
      except_version: 1.0.9
      instead: torch's own scaled_dot_product_attention runs there
  - name: flash-attn-3
    aliases: [flash-attention-3, flash-attn-interface]
    own: pytorch
    others: [astral, windreamer, mjun0812]
    source: https://github.com/Dao-AILab/flash-attention
    subdir: hopper
    gpus: {capability: ">=8.0"}
  - name: sageattention # PyPI has only 1.0, which has no CUDA kernels
    aliases: [sage-attention, sageattn]
    others: [woct0rdho-sage, astral, comfy-forge]
    source: https://github.com/thu-ml/SageAttention
    undeclared: *triton
  - name: sageattn3
    aliases: sageattention3
    others: [astral, comfy-forge]
    source: https://github.com/thu-ml/SageAttention
    subdir: sageattention3_blackwell
    gpus: {capability: ">=10.0", instead: sageattention runs on older GPUs}
    undeclared: *triton
  - name: spas-sage-attn
    aliases: spargeattn
    others: woct0rdho-sparge
    source: https://github.com/thu-ml/SpargeAttn
    undeclared: *triton
  - {name: xformers, own: [pytorch, pypi]}
  - {name: natten, own: natten, others: comfy-forge}
  - {name: mamba-ssm, own: mamba, others: astral}
  - {name: causal-conv1d, own: causal-conv1d, others: astral}

  # Inference and quantisation.
  - {name: vllm, own: [pypi, vllm], others: [astral, comfy-forge]}
  - {name: flashinfer-jit-cache, own: flashinfer, source: "https://github.com/flashinfer-ai/flashinfer", subdir: flashinfer-jit-cache}
  - {name: exllamav2, own: exllamav2}
  - {name: exllamav3, own: exllamav3}
  - {name: gptqmodel, own: gptqmodel}
  - {name: torchao, own: [pytorch, pypi], others: comfy-forge, source: "https://github.com/pytorch/ao"}
  - name: nunchaku # PyPI's project of this name is another one
    own: nunchaku
    others: comfy-forge
    source: https://github.com/nunchaku-ai/nunchaku
    gpus: {capability: ">=7.5"}

  # Training.
  - {name: deepspeed, others: astral}
  - {name: megablocks, others: astral}
  - {name: grouped-gemm, others: astral}
  - {name: deep-gemm, aliases: deepgemm, others: astral, source: "https://github.com/deepseek-ai/DeepGEMM"}
  - {name: deep-ep, aliases: deepep, others: astral, source: "https://github.com/deepseek-ai/DeepEP"}

  # Graphs.
  - {name: pyg-lib, own: pyg, others: [astral, comfy-forge], source: "https://github.com/pyg-team/pyg-lib"}
  - {name: torch-scatter, own: pyg, others: [astral, comfy-forge]}
  - {name: torch-sparse, own: pyg, others: comfy-forge}
  - {name: torch-cluster, own: pyg, others: comfy-forge}
  - {name: torch-spline-conv, own: pyg, others: comfy-forge}

  # Vision, sound and 3D.
  - {name: torchvision, own: [pytorch, pypi], source: "https://github.com/pytorch/vision"}
  - {name: torchaudio, own: [pytorch, pypi], source: "https://github.com/pytorch/audio"}
  - {name: mmcv, own: openmmlab, others: [astral, miropsota, comfy-forge]}
  - {name: detectron2, others: [astral, miropsota, comfy-forge], source: "https://github.com/facebookresearch/detectron2"}
  - {name: pytorch3d, others: [astral, miropsota, comfy-forge], source: "https://github.com/facebookresearch/pytorch3d"}
  - {name: kaolin, own: kaolin, source: "https://github.com/NVIDIAGameWorks/kaolin"}
  - {name: gsplat, own: gsplat, others: comfy-forge}
  - {name: nvdiffrast, others: comfy-forge, source: "https://github.com/NVlabs/nvdiffrast"}
  - {name: tinycudann, aliases: tiny-cuda-nn, others: miropsota, source: "https://github.com/NVlabs/tiny-cuda-nn", subdir: bindings/torch}
  - {name: fused-ssim, others: comfy-forge, source: "https://github.com/rahul-goel/fused-ssim"}
  - {name: torchsparse, others: comfy-forge, source: "https://github.com/mit-han-lab/torchsparse"}
  - {name: diso, others: comfy-forge}
  - {name: cumesh, others: comfy-forge, source: "https://github.com/JeffreyXiang/CuMesh"}
