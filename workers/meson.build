embedded_files += files(
  'build.py',
  'build_site.py',
  'check_kernel.cu',
  'check_setup.py',
  'compile.py',
  'torch_check.py',
  'probe.py',
  'smoke.py',
  'sysroot.py',
  'uv_site.py',
  'vcvars.py',
  'verify.py',
)
