# What a machine has before anything is installed, as patterns over lower-case file names.

# The libraries that a manylinux wheel may rely on, and libgomp, which torch has. The atlas holds
# the exports of the `runtime` ones; the `desktop` ones are taken on trust.
runtime: [libc.so.6, libm.so.6, libmvec.so.1, libdl.so.2, librt.so.1, libpthread.so.0,
          libutil.so.1, libresolv.so.2, libnsl.so.1, libanl.so.1, ld-linux*, libgcc_s.so.1,
          libstdc++.so.6, libatomic.so.1, libz.so.1, libgomp.so.1]
desktop: [libx11.so.6, libxext.so.6, libxrender.so.1, libice.so.6, libsm.so.6, libgl.so.1,
          libglib-2.0.so.0, libgobject-2.0.so.0, libgthread-2.0.so.0, libexpat.so.1,
          api-ms-win-*, ext-ms-win-*, advapi32.dll, bcrypt.dll, bcryptprimitives.dll, cfgmgr32.dll,
          combase.dll, comctl32.dll, comdlg32.dll, concrt140.dll, crypt32.dll, d3d*.dll,
          dbghelp.dll, directml.dll, dnsapi.dll, dwmapi.dll, dxcore.dll, dxgi.dll, gdi32.dll,
          glu32.dll, imagehlp.dll, imm32.dll, iphlpapi.dll, kernel32.dll, kernelbase.dll, mf.dll,
          mfplat.dll, msvcp140*.dll, msvcrt.dll, mswsock.dll, ncrypt.dll, netapi32.dll, ntdll.dll,
          ole32.dll, oleaut32.dll, opengl32.dll, pdh.dll, powrprof.dll, psapi.dll, rpcrt4.dll,
          secur32.dll, setupapi.dll, shell32.dll, shlwapi.dll, ucrtbase.dll, user32.dll,
          userenv.dll, vcomp140.dll, vcruntime140*.dll, version.dll, winhttp.dll, wininet.dll,
          winmm.dll, wintrust.dll, ws2_32.dll, wsock32.dll]

# What the interpreter and the GPU's driver bring. Under WSL that includes Direct3D.
python: [libpython3*, python3*.dll]
driver: [libcuda.so.1, libnvidia-*, libnvcuvid.so.1, libnvoptix.so.1, libegl.so.1, nvcuda.dll,
         nvml.dll, nvcuvid.dll, libd3d12.so, libdxcore.so]

# Common dependencies that bring no library for others to link, nor depend on a project that does.
plain_packages: [numpy, scipy, pandas, pillow, matplotlib, packaging, setuptools, wheel, pip, ninja,
                 cmake, pybind11, typing-extensions, tqdm, pyyaml, requests, filelock, fsspec,
                 jinja2, networkx, sympy, mpmath, einops, psutil, six, tabulate, cloudpickle,
                 importlib-metadata, pytest*]

# The newest symbol versions of libstdc++, libgcc_s, zlib and libatomic that every distribution with
# a given glibc has, by auditwheel's policy. Of GCC's, 11.0 exists on aarch64 and 12.0.0 on x86_64.
manylinux:
  - {glibc: 2.17, newest: {GLIBCXX: 3.4.19, GCC: 4.8.0, ZLIB: 1.2.5.2}}
  - {glibc: 2.24, newest: {GLIBCXX: 3.4.22, GCC: 4.8.0, ZLIB: 1.2.5.2, LIBATOMIC: 1.2}}
  - {glibc: 2.27, newest: {GLIBCXX: 3.4.24, GCC: 7.0.0, ZLIB: 1.2.9, LIBATOMIC: 1.2}}
  - {glibc: 2.31, newest: {GLIBCXX: 3.4.28, GCC: 7.0.0, ZLIB: 1.2.9, LIBATOMIC: 1.2}}
  - {glibc: 2.34, newest: {GLIBCXX: 3.4.29, GCC: 11.0, ZLIB: 1.2.9, LIBATOMIC: 1.2}}
  - {glibc: 2.35, newest: {GLIBCXX: 3.4.30, GCC: 12.0.0, ZLIB: 1.2.9, LIBATOMIC: 1.2}}
  - {glibc: 2.37, newest: {GLIBCXX: 3.4.30, GCC: 12.0.0, ZLIB: 1.2.12, LIBATOMIC: 1.2}}
  - {glibc: 2.39, newest: {GLIBCXX: 3.4.33, GCC: 14.0.0, ZLIB: 1.2.12, LIBATOMIC: 1.2}}

# Versions and symbols that imply a minimum version without naming it.
min_libstdcxx:
  CXXABI_1.3.8: 3.4.20
  CXXABI_1.3.9: 3.4.21
  CXXABI_FLOAT128: 3.4.21
  CXXABI_1.3.10: 3.4.22
  CXXABI_1.3.11: 3.4.23
  CXXABI_1.3.12: 3.4.26
  CXXABI_1.3.13: 3.4.29
  CXXABI_1.3.14: 3.4.31
  CXXABI_1.3.15: 3.4.33
  _ZSt21ios_base_library_initv: 3.4.32
min_glibc:
  GLIBC_ABI_DT_RELR: 2.36
