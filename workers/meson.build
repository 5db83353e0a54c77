embedded_files += files(
  'build.py',
  'control.py',
  'probe.py',
  'smoke.py',
  'vcvars.py',
  'verify.py',
)
