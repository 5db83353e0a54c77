# One GLib test program for each entry. They find their data files through G_TEST_SRCDIR.
unit_tests = {
  'protocols': files('protocols.c'),
  'sched': files('sched.c'),
  'store': files('store.c'),
  'text': files('text.c'),
  'torch_versions': files('torch_versions.c'),
  'version': files('version.c'),
  'version_properties': files('version_properties.c'),
  'which': files('which.c'),
}
foreach folder : ['binaries', 'doctor', 'farm', 'packages', 'publish', 'windows']
  subdir(folder)
endforeach

foreach name, source : unit_tests
  test(name, executable('test_' + name, source, dependencies: server),
    suite: 'unit',
    protocol: 'tap',
    env: {'G_TEST_SRCDIR': meson.current_source_dir()})
endforeach
