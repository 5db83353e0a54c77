core_sources += files(
  'agent.c',
  'attempt.c',
  'build.c',
  'config.c',
  'host.c',
  'msvc.c',
  'smoke.c',
  'smoke_windows.c',
  'survey.c',
  'toolkit.c',
  'venv.c',
  'work.c',
)
worker_main = files('main.c')
