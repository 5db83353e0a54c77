unit_tests += {
  'abi_range': files('abi_range.c'),
  'failure': files('failure.c'),
  'flags': files('flags.c'),
  'names': files('names.c'),
  'paste': files('paste.c'),
  'profile_pack': files('profile_pack.c'),
  'stamp': files('stamp.c'),
  'toolchain': files('toolchain.c'),
  'torch_versions': files('torch_versions.c'),
  'verdict': files('verdict.c'),
  'which': files('which.c'),
}

# The Python tests and the benchmarks reach the stamp and the audit through this.
executable('gate', 'gate.c', dependencies: core)

# It links the core alone, which shows that a client can use the resolver.
test('resolver', executable('test_resolver', 'resolver.c', dependencies: core),
  suite: 'unit', protocol: 'tap')
