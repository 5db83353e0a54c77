core_sources += files(
  'answer.c',
  'candidate.c',
  'catalog.c',
  'dependencies.c',
  'install_lines.c',
  'match.c',
  'miss.c',
  'precedence.c',
  'preference.c',
  'ranking.c',
  'which.c',
)
