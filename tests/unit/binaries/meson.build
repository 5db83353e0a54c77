unit_tests += {
  'book': files('book.c'),
  'names': files('names.c'),
  'stamp': files('stamp.c'),
  'verdict': files('verdict.c'),
}

# tests/binaries and the benchmarks reach the stamp and the audit through this.
executable('gate', 'gate.c', dependencies: core)
