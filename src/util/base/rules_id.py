"""Writes the C file that defines wy_rules_id: rules_id.py OUTPUT INPUT..."""

import hashlib
import sys
from pathlib import Path

digest = hashlib.sha256()
for name in sys.argv[2:]:
    digest.update(Path(name).read_bytes())
Path(sys.argv[1]).write_text(f'const char wy_rules_id[] = "{digest.hexdigest()[:12]}";\n')
