server_sources += files(
  'answer.c',
  'candidate.c',
  'import.c',
  'match.c',
  'miss.c',
  'ranking.c',
  'simple.c',
  'which.c',
)
embedded_files += files(
  'page.html',
)
