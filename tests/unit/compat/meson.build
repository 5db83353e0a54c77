unit_tests += {
  'abi_range': files('abi_range.c'),
  'failure': files('failure.c'),
  'flags': files('flags.c'),
  'names': files('names.c'),
  'paste': files('paste.c'),
  'profile_pack': files('profile_pack.c'),
  'stamp': files('stamp.c'),
  'torch_versions': files('torch_versions.c'),
  'verdict': files('verdict.c'),
  'which': files('which.c'),
}

# The Python tests and the benchmarks reach the stamp and the audit through this.
executable('gate', 'gate.c', dependencies: core)
