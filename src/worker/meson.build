core_sources += files(
  'agent.c',
  'attempt.c',
  'build.c',
  'config.c',
  'host.c',
  'msvc.c',
  'smoke.c',
  'survey.c',
  'toolkit.c',
  'venv.c',
  'work.c',
)
worker_main = files('main.c')
