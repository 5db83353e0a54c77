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
  'sync_report.c',
  'target_report.c',
)
