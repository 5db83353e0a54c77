"""Small wheels to put behind the public sources' names, whatever those say."""

import functools

from support.binaries import elf_library, fatbin_of, pe_library
from support.mirror import wheel_named
from support.programs import TORCH, wheelyard_json

STACK = ["--torch", TORCH, "--python", "3.12", "--gpu", "A100"]
LINUX = "cp312-cp312-linux_x86_64.whl"

EVERY_TORCH = "_ZN3c106detail14torchCheckFailEPKcS2_jS2_"
UNTIL_2_12 = "_ZN3c104impl3cow23materialize_cow_storageERNS_11StorageImplE"
OLD_ABI = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"
STABLE = "aoti_torch_get_dim"


@functools.cache
def binary(symbol, archs, windows):
    code = fatbin_of(*archs)
    if windows:
        return pe_library({"torch_cpu.dll": [symbol]}, exports=["PyInit__C"], fatbin=code)
    library = "libtorch_cpu.so" if symbol == STABLE else "libc10.so"
    return elf_library({library: [symbol]}, exports=["PyInit__C"], fatbin=code)


def wheel(filename, symbol=EVERY_TORCH, archs=("8.0", "9.0"), mark="", **options):
    """A listing of one wheel, whose one binary imports the symbol."""
    package, windows = filename.partition("-")[0], "win_amd64" in filename
    files = {
        f"{package}/__init__.py": f"MARK = {filename + mark!r}".encode(),
        f"{package}/_C.{'pyd' if windows else 'so'}": binary(symbol, archs, windows),
    }
    return {filename: wheel_named(filename, files, **options)}


def which(project, *options, stack=STACK, **more):
    return wheelyard_json("which", project, *stack, *options, timeout=60, **more)
