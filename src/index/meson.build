server_sources += files(
  'answer.c',
  'candidate.c',
  'dependencies.c',
  'import.c',
  'lines.c',
  'marks.c',
  'match.c',
  'miss.c',
  'order.c',
  'ranking.c',
  'simple.c',
  'which.c',
)
embedded_files += files(
  'page.html',
)
