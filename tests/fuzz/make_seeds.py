"""Writes the seeds that take a program to make: PYTHONPATH=tests python tests/fuzz/make_seeds.py

Any other file in a corpus is a seed of plain text, or an input that once broke a reader.
"""

import base64
import hashlib
import json
import re
import struct
import tempfile
from pathlib import Path

from support.binaries import elf_library, fatbin_of, pe_library
from support.installers import file_server
from support.programs import ROOT, run, wheelyard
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


def frame_seeds():
    target = {"torch": "2.13.0", "cuda": "13.0", "python": "3.12", "os": "linux"}
    card = {"name": "A10", "capability": "8.6", "memory": 1 << 34}
    offer = {"name": "w", "os": "linux", "glibc": "2.36", "slots": 2, "gpus": [card]}
    offer |= {"toolkits": ["13.0"], "fetches_toolkits": True, "only": target, "disk": 1 << 40}
    recipe = {"build": {"gpu_archs": ["8.0"], "env": {"A": "é"}}, "smoke": {"gpu": "required"}}
    order = {"stage": "build", "target": target, "recipe": recipe, "inputs": {":source": "0" * 64}}
    evidence = {"target": target, "official": True, "gpu": "A10", "skip_load": ["*_cpu.so"]}
    result = {"fault": "none", "reach": {"python": "newer"}, "evidence": evidence}
    messages = {
        "hello": {"protocol": 2, "offer": offer, "held": ["7"]},
        "start": {"attempt": 7, "order": order},
        "result": {"attempt": 7, "result": result},
    }
    for kind, fields in messages.items():
        yield kind, json.dumps({"type": kind, **fields}).encode()

    chunk = json.dumps({"type": "chunk", "sha256": "0" * 64, "offset": 5, "size": 8}).encode()
    frames = [(chunk, b"a\0b"), (b"{}", b"")]
    yield "stream", b"".join(struct.pack(">2I", len(a), len(b)) + a + b for a, b in frames)


def paste_seeds():
    site = "/home/zoë/lib/python3.10/site-packages"
    pastes = {
        "flag": "2.4.0+cu121",
        "symbol": f'Traceback (most recent call last):\n  File "{site}/ops/a.py"\n'
        f"ImportError: {site}/ops/_C.so: undefined symbol: _ZN3c104cuda9\nSetDeviceEi\n"
        "torch 2.3.0+cu121\nops 1.0+cu118torch2.2\n",
        "library": "[rank0]: \x1b[31mOSError\x1b[0m: libcudart.so.11.0: cannot open shared object"
        " file\npytorch  2.3.0  py3.12_cuda12.1_cudnn8.9.2_0\ngpu: sm_80;sm_90\n",
        "report": "> PyTorch version: 2.13.0+cu130\n> Is debug build: False\n"
        "> GPU 0: NVIDIA H100 80GB HBM3\n> Nvidia driver version: 470.86\n"
        "> RuntimeError: no kernel image is available\n",
    }
    for name, text in pastes.items():
        yield name, text.encode()
    windows = "ImportError: DLL load failed while importing _C: 找不到指定的程序。\r\n"
    yield "powershell", windows.encode("utf-16")


def cache_seeds():
    token = b"Authorization: Bearer secret\r\n"
    yield "get", b"GET /a1b2 HTTP/1.1\r\n" + token + b"\r\n"
    yield "put", b"PUT /a1b2 HTTP/1.1\r\nContent-Length: 3\r\n" + token + b"\r\none"
    yield "stranger", b"HEAD /a1b2 HTTP/1.1\r\nAuthorization: Bearer guess\r\n\r\n"
    yield "entry", bytes.fromhex("28b52ffd2003190000") + b"raw"


def sigstore_seeds(folder):
    """Its keys are thrown away, and no private one is a seed."""
    state = ["--state", folder / "signer"]
    wheelyard("key", "rotate", *state)
    yield "public-keys", wheelyard("key", "show", *state).stdout.encode()
    key = folder / "signer/signing-key.pem"
    wheelyard("update", "--pack", ROOT / "data", folder / "data.bundle", "--key", key)
    bundle = json.loads((folder / "data.bundle").read_bytes().split(b"\n")[2])["sigstore"]
    yield "bundle", json.dumps(bundle).encode()
    yield "statement", b" " + base64.b64decode(bundle["dsseEnvelope"]["payload"])
    yield "link-map", b"Archive member included\n\n./libz.a(inflate.o)  a.o (inflate)\n"


def site_seeds(folder):
    files = {"demo/_C.so": elf_library({"libc10.so": ["aoti_torch_get_dim"]}, fatbin=FATBIN)}
    wheel = make_wheel(folder, files, tag=TAG, requires=["torch==2.13.0"])
    state, site = ["--state", folder / "importer"], folder / "site"
    with file_server(folder) as url:
        wheelyard("import", f"{url}/{wheel.name}", *state)
    wheelyard("export", site, *state)

    def text_of(sha256):
        return run("zstd", "--decompress", "--stdout", site / f"catalog/{sha256}.zst").stdout

    index = text_of(json.loads((site / "catalog.json").read_text())["index"])
    project = text_of(json.loads(index)["projects"]["demo"])
    shard = text_of(json.loads(project)["groups"][0]["file"])
    parts = "\f".join([text_of(json.loads(shard)["manifests"]), shard, project])
    parts = re.sub(r'("(file|manifests)": ?")\w{64}', r"\1PREVIOUS", parts)
    yield "catalog", parts.replace(url, "https://example.org").encode()

    table = {"name": "a.yaml", "size": 5, "sha256": hashlib.sha256(b"a: 1\n").hexdigest()}
    contents = json.dumps({"version": "2026-01-01T00:00:00Z", "files": [table]})
    yield "data-bundle", f"wheelyard-data 1\n{contents}\na: 1\n".encode()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        corpora = {
            "book": book_seeds(Path(scratch)),
            "cache": cache_seeds(),
            "elf": elf_seeds(),
            "fatbin": [("two-containers", FATBIN)],
            "frame": frame_seeds(),
            "paste": paste_seeds(),
            "pe": pe_seeds(),
            "sigstore": sigstore_seeds(Path(scratch)),
            "site": site_seeds(Path(scratch)),
            "wheel": wheel_seeds(Path(scratch)),
        }
        for target, seeds in corpora.items():
            folder = Path(__file__).parent / "corpus" / target
            folder.mkdir(parents=True, exist_ok=True)
            for name, data in seeds:
                (folder / name).write_bytes(data)


if __name__ == "__main__":
    main()
