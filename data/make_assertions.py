"""Prints data/assertions.yaml, given wheels of torch for any platform, in any order.

    python data/make_assertions.py torch-*.whl > data/assertions.yaml

Give it every patch of each minor. The wheels for macOS are the smallest.
"""

import re
import sys
import textwrap
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Those whose inline functions end up in most extensions. No two have the same file name.
HEADERS = [
    "ATen/core/TensorBase.h",
    "ATen/core/class_type.h",
    "ATen/core/dispatch/Dispatcher.h",
    "ATen/core/function_schema.h",
    "ATen/core/ivalue.h",
    "ATen/core/ivalue_inl.h",
    "ATen/core/jit_type.h",
    "c10/core/SymInt.h",
    "c10/core/TensorImpl.h",
    "c10/core/TensorOptions.h",
    "c10/cuda/impl/CUDAGuardImpl.h",
    "c10/util/intrusive_ptr.h",
    "torch/csrc/autograd/custom_function.h",
    "torch/csrc/autograd/variable.h",
    "torch/custom_class.h",
]
ASSERTION = re.compile(
    r"\b(?:TORCH_INTERNAL_ASSERT|AT_ASSERTM?)\(.*?\);$", re.DOTALL | re.MULTILINE
)
PREAMBLE = """\
# Made by data/make_assertions.py: the lines of torch's headers that hold an internal assertion, for
# each minor. An extension that inlines one keeps its file and line in a message.
minors:"""


def lines_of(text: str) -> Iterator[int]:
    """Of an assertion on several lines, some compilers report the first and some the last."""
    for found in ASSERTION.finditer(text):
        yield from (text.count("\n", 0, place) + 1 for place in found.span())


def main() -> None:
    minors: dict[tuple[int, ...], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for path in sys.argv[1:]:
        minor = tuple(map(int, Path(path).name.split("-")[1].split(".")[:2]))
        with zipfile.ZipFile(path) as wheel:
            for header in HEADERS:
                text = wheel.read(f"torch/include/{header}").decode().replace("\r", "")
                minors[minor][PurePosixPath(header).name].update(lines_of(text))

    print(PREAMBLE)
    for (major, number), headers in sorted(minors.items()):
        print(f"  - minor: {major}.{number}\n    lines:")
        for name, lines in headers.items():
            row = f"{name}: {' '.join(map(str, sorted(lines)))}"
            if lines:
                print(textwrap.fill(row, 100, initial_indent=" " * 6, subsequent_indent=" " * 8))


if __name__ == "__main__":
    main()
