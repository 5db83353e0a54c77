embedded_files += files(
  '001-initial.sql',
  '002-farm.sql',
  '003-publishing.sql',
  '004-sharing.sql',
  '005-failures.sql',
  '006-safeguards.sql',
  '007-projects.sql',
  'openapi.yaml',
  'repair/002-farm.sql',
)
