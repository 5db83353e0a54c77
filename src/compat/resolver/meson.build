core_sources += files(
  'answer.c',
)
server_sources += files(
  'candidate.c',
  'dependencies.c',
  'install_lines.c',
  'match.c',
  'miss.c',
  'preference.c',
  'ranking.c',
  'which.c',
)
