core_sources += files(
  'attempt_report.c',
  'capabilities.c',
  'connection.c',
  'frame.c',
  'job.c',
  'project_report.c',
  'release_report.c',
  'response.c',
  'secrets.c',
  'target_report.c',
)
