"""Writes the C table behind wy_embedded(): embed.py OUTPUT ROOT FILE..."""

import json
import sys
from pathlib import Path


def main(output: str, root: str, *files: str) -> None:
    lines = ['#include "wheelyard/util/base/embedded.h"']
    rows = []
    for number, file in enumerate(files):
        path = Path(file).resolve()
        symbol = f"wy_embedded_{number}"
        assembly = (
            f".section .rodata\n{symbol}:\n"
            f".incbin {json.dumps(str(path), ensure_ascii=False)}\n.byte 0\n.text\n"
        )
        lines += [f"__asm__({json.dumps(assembly, ensure_ascii=False)});"]
        lines += [f"extern const char {symbol}[];"]
        name = path.relative_to(Path(root).resolve()).as_posix()
        rows.append(f'{{"{name}", {symbol}, {path.stat().st_size}}},')
    lines += ["const WyEmbedded wy_embedded_files[] = {", *rows, "{0}};", ""]
    Path(output).write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
