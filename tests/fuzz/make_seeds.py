"""Writes the seeds of each corpus: PYTHONPATH=tests python tests/fuzz/make_seeds.py

Any other file in a corpus is an input that once broke a reader.
"""

import json
import struct
import tempfile
from pathlib import Path

from support.binaries import elf_library, fatbin_of, pe_library
from support.programs import wheelyard
from support.wheels import make_wheel, wheel_members

TAG = "cp312-cp312-linux_x86_64"
FATBIN = fatbin_of("8.0", "9.0a") + bytes(8) + fatbin_of("10.0f", "12.0+PTX")


def elf_seeds():
    needs = {
        "libc10.so": ["_ZN3c106detail14torchCheckFailEPKcS2_jRKSs", "aoti_torch_get_dim"],
        "libc.so.6@GLIBC_2.34": ["dlopen"],
        "libcudart.so.13@libcudart.so.13": ["cudaMalloc"],
        "libcuda.so.1": ["cuTensorMapEncodeTiled"],
    }
    exports = ["PyInit_demo", "_ZN4demo3BoxIiEC1ERKS1_"]
    yield "module", elf_library(needs, exports, rpath="$ORIGIN/../lib:/build", weak=["optional"])
    yield "kernels", elf_library(exports=["run"], soname="libk.so.1", version="K_1", fatbin=FATBIN)


def pe_seeds():
    needs = {"c10.dll": ["?what@Error@c10@@UEBAPEBDXZ"], "late.dll": ["late", "seven @7 NONAME"]}
    exports = ["PyInit_demo", "hidden @9 NONAME"]
    yield "module", pe_library(needs, exports, ["late.dll"], ["elsewhere=other.there"], FATBIN)


def book_seeds(folder):
    libraries = [{"name": "libc10.so", "loaded": True}, {"name": "b.so", "needed": ["libc10.so"]}]
    contents = json.dumps([{"key": "k", "name": "n", "torch": "2.13.0", "libraries": libraries}])
    blocks = [b"_Za\0" + struct.pack("<3H", 2, 0, 1), b"_Zb\0\1\0\1\0cu\0\1\0\0\0"]
    yield "parts", b"\f".join([contents.encode(), *blocks])

    (folder / "a.so").write_bytes(elf_library(exports=["_Zone", "two"]))
    wheelyard("torch", "pack", folder / "a.book", folder / "a.so", "--state", folder)
    yield "packed", (folder / "a.book").read_bytes()


def wheel_seeds(folder):
    files = {"demo/__init__.py": b"x = 1\n", 'demo-1.0.data/platlib/a,"b".py': b""}
    requires = ["torch>=2.2", 'nvidia-cublas-cu12; platform_system == "Linux"']
    members = wheel_members(files, tag=TAG, requires=requires)
    yield "parts", b"\f".join(part for name in members for part in (name.encode(), members[name]))

    files["demo/_C.so"] = elf_library({"libcublas.so.12": ["cublasCreate_v2"]})
    yield "zipped", make_wheel(folder, files, tag=TAG, requires=requires).read_bytes()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        corpora = {
            "book": book_seeds(Path(scratch)),
            "elf": elf_seeds(),
            "fatbin": [("two-containers", FATBIN)],
            "pe": pe_seeds(),
            "wheel": wheel_seeds(Path(scratch)),
        }
        for target, seeds in corpora.items():
            folder = Path(__file__).parent / "corpus" / target
            folder.mkdir(parents=True, exist_ok=True)
            for name, data in seeds:
                (folder / name).write_bytes(data)


if __name__ == "__main__":
    main()
