core_sources += files(
  'diagnosis.c',
  'environment_check.c',
  'failure.c',
  'infer.c',
  'infer_symbol.c',
  'signature.c',
  'symptom.c',
  'windows_loader.c',
)
