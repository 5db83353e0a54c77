embedded_files += files(
  'build.py',
  'compile.py',
  'control.py',
  'probe.py',
  'smoke.py',
  'sysroot.py',
  'vcvars.py',
  'verify.py',
)
