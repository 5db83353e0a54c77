embedded_files += files(
  'build.py',
  'compile.py',
  'control.py',
  'probe.py',
  'smoke.py',
  'vcvars.py',
  'sysroot.py',
  'verify.py',
)
