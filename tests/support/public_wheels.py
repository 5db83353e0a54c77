"""Small wheels to put behind the public sources' names, whatever those say."""

import functools

from support.binaries import c_source, elf_library, fatbin_of, pe_library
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


def module_source(name, function, archs, also=(), windows=False):
    """The C of a real extension module, whose VALUE is what a function of torch's returns."""
    section = ".nv_fatb" if windows else ".nv_fatbin"
    return f"""
        #define Py_LIMITED_API 0x030A0000
        #include <Python.h>
        {c_source(also, [], fatbin=fatbin_of(*archs), section=section)}
        int from_torch(void) __asm__("{function}");
        static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "{name}"}};
        PyMODINIT_FUNC PyInit_{name}(void)
        {{
            PyObject *module = PyModule_Create(&definition);
            PyModule_AddIntConstant(module, "VALUE", from_torch());
            return module;
        }}
    """


def which(project, *options, stack=STACK, **more):
    return wheelyard_json("which", project, *stack, *options, timeout=60, **more)
