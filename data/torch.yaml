# What each torch version shipped, from pytorch/pytorch's RELEASE.md, pytorch/test-infra's build
# matrices and the files on PyPI. Every version also has a CPU build for every OS.
#
#   patches       the patch numbers, oldest first
#   open          true while another patch may still appear
#   python        Pythons on every OS
#   python_linux  further Pythons for Linux x86_64 only
#   cuda          CUDA builds for Linux and Windows on x86_64
#   cuda_linux    further CUDA builds for Linux x86_64 only
#   cuda_aarch64  CUDA builds for Linux on aarch64
#   unsure        Pythons and CUDA builds that are neither confirmed nor ruled out, as patterns.
#                 Such a cell is planned, with a note. "cu129-linux" and "py3.13t-2.12.0" narrow
#                 an entry to one OS or one patch.
#   pypi          the build on PyPI for Linux x86_64; pypi_aarch64 likewise, by default cpu.
#                 PyPI's Windows build is always cpu.
#   not_on_pypi   the Pythons for which only PyTorch's index has that build
#   unlabelled    the builds whose version has no "+cu124" on PyTorch's index, written as in unsure
#   old_abi       the Linux x86_64 builds with _GLIBCXX_USE_CXX11_ABI=0, as patterns
versions:
  - {minor: 1.13, patches: 0 1, python: 3.7 3.8 3.9 3.10, python_linux: 3.11,
     cuda: 11.6 11.7, pypi: 11.7, old_abi: "*"}
  - {minor: 2.0, patches: 0 1, python: 3.8 3.9 3.10 3.11,
     cuda: 11.7 11.8, pypi: 11.7, old_abi: "*"}
  - {minor: 2.1, patches: 0 1 2, python: 3.8 3.9 3.10 3.11,
     cuda: 11.8 12.1, pypi: 12.1, old_abi: "*"}
  - {minor: 2.2, patches: 0 1 2, python: 3.8 3.9 3.10 3.11 3.12,
     cuda: 11.8 12.1, pypi: 12.1, old_abi: "*"}
  - {minor: 2.3, patches: 0 1, python: 3.8 3.9 3.10 3.11 3.12,
     cuda: 11.8 12.1, pypi: 12.1, old_abi: "*"}
  - {minor: 2.4, patches: 0 1, python: 3.8 3.9 3.10 3.11 3.12,
     cuda: 11.8 12.1 12.4, unsure: cu124, pypi: 12.1, unlabelled: cu124-linux-aarch64,
     old_abi: "*"}
  - {minor: 2.5, patches: 0 1, python: 3.9 3.10 3.11 3.12, python_linux: 3.13,
     cuda: 11.8 12.1 12.4, cuda_aarch64: 12.4, pypi: 12.4, unlabelled: cu124-linux-aarch64,
     old_abi: "*"}
  - {minor: 2.6, patches: 0, python: 3.9 3.10 3.11 3.12 3.13, python_linux: 3.13t,
     cuda: 11.8 12.4 12.6, cuda_aarch64: 12.6, pypi: 12.4, not_on_pypi: 3.13t,
     old_abi: cpu 11.8 12.4}
  - {minor: 2.7, patches: 0 1, python: 3.9 3.10 3.11 3.12 3.13 3.13t,
     cuda: 11.8 12.6 12.8, cuda_aarch64: 12.8, pypi: 12.6}
  - {minor: 2.8, patches: 0, python: 3.9 3.10 3.11 3.12 3.13 3.13t,
     cuda: 12.6 12.8 12.9, cuda_aarch64: 12.9, pypi: 12.8}
  - {minor: 2.9, patches: 0 1, python: 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t,
     cuda: 12.6 12.8 13.0, cuda_linux: 12.9, cuda_aarch64: 12.6 12.8 13.0,
     unsure: cu129-linux-aarch64, pypi: 12.8}
  - {minor: 2.10, patches: 0, python: 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t,
     cuda: 12.6 12.8 13.0, unsure: cu129-linux*, cuda_aarch64: 12.6 12.8 13.0, pypi: 12.8}
  - {minor: 2.11, patches: 0, python: 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t,
     cuda: 12.6 12.8 13.0, cuda_linux: 12.9, cuda_aarch64: 12.6 12.8 13.0,
     unsure: cu129-linux-aarch64, pypi: 13.0, pypi_aarch64: 13.0}
  - {minor: 2.12, patches: 0 1, python: 3.10 3.11 3.12 3.13 3.14 3.14t,
     cuda: 12.6 13.0 13.2, unsure: py3.13t-2.12.0 cu129-linux*, cuda_aarch64: 12.6 13.0 13.2,
     pypi: 13.0, pypi_aarch64: 13.0}
  - {minor: 2.13, patches: 0, open: true, python: 3.10 3.11 3.12 3.13 3.14 3.14t,
     cuda: 12.6 13.0 13.2, unsure: py3.15 py3.15t cu129-linux*, cuda_aarch64: 12.6 13.0 13.2,
     pypi: 13.0, pypi_aarch64: 13.0}
  - {minor: 2.14, patches: 0 1, open: true, python: 3.10 3.11 3.12 3.13 3.14 3.14t,
     cuda: 12.6 13.0 13.2, unsure: py3.15 py3.15t, cuda_aarch64: 12.6 13.0 13.2,
     pypi: 13.0, pypi_aarch64: 13.0}
  - {minor: 2.15, patches: 0, open: true, python: 3.11 3.12 3.13 3.14 3.14t 3.15 3.15t,
     cuda: 13.2, cuda_linux: 13.4, unsure: cu13*, pypi: 13.2, pypi_aarch64: 13.2}
  - {minor: 2.16, patches: 0, open: true, python: 3.11 3.12 3.13 3.14 3.14t 3.15 3.15t,
     cuda: 13.2, unsure: cu*, pypi: 13.2, pypi_aarch64: 13.2}

# The GPU code in torch's own x86_64 builds, for those that have no profile. The first row that
# fits counts, and a row with no os fits Linux and Windows. Builds whose list is not confirmed have
# no row.
gpu_code:
  - {torch: "<2.1", cuda: "<11.8", cubin: 3.7 5.0 6.0 7.0 7.5 8.0 8.6}
  - {torch: "<2.6", cuda: "==11.8", cubin: 3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0}
  - {torch: "<2.6", cuda: ">=12.1,<=12.4", cubin: 5.0 6.0 7.0 7.5 8.0 8.6 9.0}
  - {torch: ">=2.8,<2.15", cuda: "==12.6", cubin: 5.0 6.0 7.0 7.5 8.0 8.6 9.0}
  - {torch: "==2.7.*", cuda: "==12.8", os: windows,
     cubin: 5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0 10.0 12.0}
  - {torch: "==2.8.*", cuda: "==12.8", os: windows, cubin: 6.1 7.0 7.5 8.0 8.6 9.0 10.0 12.0}
  - {torch: ">=2.8,<2.11", cuda: "==12.8", cubin: 7.0 7.5 8.0 8.6 9.0 10.0 12.0}
  - {torch: ">=2.7,<2.12", cuda: "==12.8", cubin: 7.5 8.0 8.6 9.0 10.0 12.0}
  - {torch: "<2.16", cuda: ">=13.0,<=13.4", cubin: 7.5 8.0 8.6 9.0 10.0 12.0}
