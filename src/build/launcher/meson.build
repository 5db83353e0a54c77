core_sources += files(
  'command.c',
  'compile_cache.c',
  'cxx_standard.c',
  'gpu_fallback.c',
  'gpu_targets.c',
  'journal.c',
  'launch.c',
  'plan.c',
  'prepare.c',
  'recording.c',
  'response_file.c',
  'stand_ins.c',
)
