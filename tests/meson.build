subdir('unit')
subdir('fuzz')

# These drive the real programs. scripts/setup --tests installs pytest, outside the usual PATH.
foreach suite : import('fs').read('suites.txt').split()
  test(suite.underscorify(), find_program('bash'),
    args: ['-c', 'source "$0" && exec pytest "tests/$1"', files('../scripts/environment'), suite],
    env: {'WHEELYARD_BUILD': meson.project_build_root()},
    depends: [wheelyard, worker],
    suite: suite.split('/'),
    is_parallel: false,
    timeout: 3600)
endforeach
