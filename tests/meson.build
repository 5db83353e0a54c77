subdir('unit')
subdir('fuzz')

# These drive the real programs. scripts/setup --tests installs pytest, outside the usual PATH.
foreach suite : ['cli', 'doctor', 'binaries', 'e2e', 'farm', 'packages', 'publish', 'web',
                 'windows']
  test(suite, find_program('bash'),
    args: ['-c', 'source "$0" && exec pytest "tests/$1"', files('../scripts/environment'), suite],
    env: {'WHEELYARD_BUILD': meson.project_build_root()},
    depends: [wheelyard, worker],
    suite: suite,
    is_parallel: false,
    timeout: 3600)
endforeach
