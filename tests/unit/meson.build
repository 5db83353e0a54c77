# One GLib test program for each entry. They find their data files through G_TEST_SRCDIR.
unit_tests = {}
foreach folder : ['util', 'compat', 'matrix', 'protocol', 'build', 'server']
  subdir(folder)
endforeach

foreach name, source : unit_tests
  test(name, executable('test_' + name, source, dependencies: server),
    suite: 'unit',
    protocol: 'tap',
    env: {'G_TEST_SRCDIR': meson.current_source_dir()})
endforeach
