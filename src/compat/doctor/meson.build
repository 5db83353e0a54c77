core_sources += files(
  'advice.c',
  'diagnosis.c',
  'environment_check.c',
  'facts.c',
  'failure.c',
  'history.c',
  'symptom.c',
  'tables.c',
  'torch_choice.c',
  'windows_loader.c',
)
