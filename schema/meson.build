embedded_files += files(
  '001-initial.sql',
  '002-farm.sql',
  'openapi.yaml',
)
