embedded_files += files(
  'build.py',
  'compile.py',
  'check_kernel.cu',
  'check_setup.py',
  'control.py',
  'probe.py',
  'smoke.py',
  'sysroot.py',
  'vcvars.py',
  'verify.py',
)
