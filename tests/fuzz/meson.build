# scripts/fuzz builds the targets for libFuzzer. Any other build replays their corpora as tests.
with_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_support = static_library('fuzz-support', 'target.c', with_libfuzzer ? [] : 'replay.c',
  dependencies: core)

foreach name : [
  'book', 'cache', 'compile', 'elf', 'fatbin', 'frame', 'kubernetes', 'listing', 'nvcc', 'paste',
  'pe', 'project', 'recipe', 'sigstore', 'site', 'wheel',
]
  target = executable('fuzz_' + name, name + '.c',
    name == 'listing' ? files('../../src/build/source/torch_index.c') : [],
    dependencies: name == 'kubernetes' ? server : core,
    link_with: fuzz_support,
    link_args: with_libfuzzer ? ['-fsanitize=fuzzer'] : [])
  if not with_libfuzzer
    test('replay_' + name, target, args: meson.current_source_dir() / 'corpus' / name, suite: 'fuzz')
  endif
endforeach
