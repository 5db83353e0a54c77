# From NVIDIA's CUDA release notes and its minor version compatibility guide.
#
# Each toolkit with the first driver that shipped beside it, and its PTX ISA. That driver is the
# oldest that has the toolkit's new calls and can compile its PTX. From 13.0 on, NVIDIA lists no
# Windows driver, so the branch number stands in.
toolkits:
  - {cuda: 10.2, linux_driver: 440.33, windows_driver: 441.22, ptx: 6.5}
  - {cuda: 11.0, linux_driver: 450.36.06, windows_driver: 451.22, ptx: 7.0}
  - {cuda: 11.1, linux_driver: 455.23, windows_driver: 456.38, ptx: 7.1}
  - {cuda: 11.2, linux_driver: 460.27.03, windows_driver: 460.82, ptx: 7.2}
  - {cuda: 11.3, linux_driver: 465.19.01, windows_driver: 465.89, ptx: 7.3}
  - {cuda: 11.4, linux_driver: 470.42.01, windows_driver: 471.11, ptx: 7.4}
  - {cuda: 11.5, linux_driver: 495.29.05, windows_driver: 496.04, ptx: 7.5}
  - {cuda: 11.6, linux_driver: 510.39.01, windows_driver: 511.23, ptx: 7.6}
  - {cuda: 11.7, linux_driver: 515.43.04, windows_driver: 516.01, ptx: 7.7}
  - {cuda: 11.8, linux_driver: 520.61.05, windows_driver: 520.06, ptx: 7.8}
  - {cuda: 12.0, linux_driver: 525.60.13, windows_driver: 527.41, ptx: 8.0}
  - {cuda: 12.1, linux_driver: 530.30.02, windows_driver: 531.14, ptx: 8.1}
  - {cuda: 12.2, linux_driver: 535.54.03, windows_driver: 536.25, ptx: 8.2}
  - {cuda: 12.3, linux_driver: 545.23.06, windows_driver: 545.84, ptx: 8.3}
  - {cuda: 12.4, linux_driver: 550.54.14, windows_driver: 551.61, ptx: 8.4}
  - {cuda: 12.5, linux_driver: 555.42.02, windows_driver: 555.85, ptx: 8.5}
  - {cuda: 12.6, linux_driver: 560.28.03, windows_driver: 560.76, ptx: 8.5}
  - {cuda: 12.8, linux_driver: 570.26, windows_driver: 570.65, ptx: 8.7}
  - {cuda: 12.9, linux_driver: 575.51.03, windows_driver: 576.02, ptx: 8.8}
  - {cuda: 13.0, linux_driver: 580.65.06, windows_driver: 580, ptx: 9.0}
  - {cuda: 13.1, linux_driver: 590.44.01, windows_driver: 590, ptx: 9.1}
  - {cuda: 13.2, linux_driver: 595.45.04, windows_driver: 595, ptx: 9.2}
  - {cuda: 13.3, linux_driver: 610.43.02, windows_driver: 610, ptx: 9.3}
  - {cuda: 13.4, linux_driver: 615, windows_driver: 615, ptx: 9.4}

# The oldest driver that runs compiled GPU code on any runtime of a major version.
runtimes:
  - {cuda: 10, linux_driver: 410.48, windows_driver: 411.31}
  - {cuda: 11, linux_driver: 450.80.02, windows_driver: 452.39}
  - {cuda: 12, linux_driver: 525.60.13, windows_driver: 528.33}
  - {cuda: 13, linux_driver: 580, windows_driver: 580}

# NVIDIA's libraries: how their file names start, and the package on PyPI that holds them, less its
# -cu12 ending. With `follows_cuda`, the number in the file name is CUDA's major version.
libraries:
  - {stem: cudart, package: nvidia-cuda-runtime, follows_cuda: true}
  - {stem: cublas, package: nvidia-cublas, follows_cuda: true}
  - {stem: nvrtc, package: nvidia-cuda-nvrtc, follows_cuda: true}
  - {stem: nvjitlink, package: nvidia-nvjitlink, follows_cuda: true}
  - {stem: nvjpeg, package: nvidia-nvjpeg, follows_cuda: true}
  - {stem: npp, package: nvidia-npp, follows_cuda: true}
  - {stem: cupti, package: nvidia-cuda-cupti}
  - {stem: cudnn, package: nvidia-cudnn}
  - {stem: cufft, package: nvidia-cufft}
  - {stem: cufile, package: nvidia-cufile}
  - {stem: curand, package: nvidia-curand}
  - {stem: cusolver, package: nvidia-cusolver}
  - {stem: cusparselt, package: nvidia-cusparselt}
  - {stem: cusparse, package: nvidia-cusparse}
  - {stem: nccl, package: nvidia-nccl}
  - {stem: nvshmem, package: nvidia-nvshmem}
  - {stem: nvtoolsext, package: nvidia-nvtx}

# The parts of a toolkit: as an extra of the cuda-toolkit package, on conda-forge, and in the
# manifests of NVIDIA's redistributable archives, where "a|b" is the first that a release has. The
# `usual` ones are the compiler, and the libraries whose headers torch's own include.
components:
  - {index: nvcc, conda: cuda-nvcc-impl, redist: cuda_nvcc, usual: true}
  - {index: nvvm, redist: libnvvm|cuda_nvcc, usual: true}
  - {index: crt, redist: cuda_crt|cuda_nvcc, usual: true}
  - {index: cccl, conda: cuda-cccl, redist: cuda_cccl|cccl, usual: true}
  - {index: cudart, conda: cuda-cudart-dev, redist: cuda_cudart, usual: true}
  - {conda: cuda-driver-dev, usual: true}
  - {index: cublas, conda: libcublas-dev, redist: libcublas, usual: true}
  - {index: cusolver, conda: libcusolver-dev, redist: libcusolver, usual: true}
  - {index: cusparse, conda: libcusparse-dev, redist: libcusparse, usual: true}
  - {index: curand, conda: libcurand-dev, redist: libcurand, usual: true}
  - {index: cufft, conda: libcufft-dev, redist: libcufft}
  - {index: cufile, conda: libcufile-dev, redist: libcufile}
  - {index: cupti, conda: cuda-cupti-dev, redist: cuda_cupti}
  - {index: npp, conda: libnpp-dev, redist: libnpp}
  - {index: nvjitlink, conda: libnvjitlink-dev, redist: libnvjitlink}
  - {index: nvjpeg, conda: libnvjpeg-dev, redist: libnvjpeg}
  - {index: nvml, conda: cuda-nvml-dev, redist: cuda_nvml_dev}
  - {index: nvrtc, conda: cuda-nvrtc-dev, redist: cuda_nvrtc}
  - {index: nvtx, conda: cuda-nvtx-dev, redist: cuda_nvtx}
  - {index: profiler, conda: cuda-profiler-api, redist: cuda_profiler_api|cuda_nvprof}

# NVIDIA's archives, with the last release of each toolkit. Nothing else has CUDA 11, or the import
# libraries that Windows links with.
redist_site: https://developer.download.nvidia.com/compute/cuda/redist
redist_releases: {11.6: 11.6.2, 11.7: 11.7.1, 11.8: 11.8.0, 12.1: 12.1.1, 12.4: 12.4.1,
                  12.6: 12.6.3, 12.8: 12.8.2, 12.9: 12.9.2, 13.0: 13.0.3, 13.1: 13.1.2,
                  13.2: 13.2.2, 13.3: 13.3.1, 13.4: 13.4.3}
