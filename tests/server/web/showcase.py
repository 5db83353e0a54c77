"""A farm of thirty made-up packages under an owner's name, with failures, gaps and demand."""

import functools
import hashlib
import io
import json
from urllib.parse import urlencode

from support.binaries import elf_library, fatbin_of
from support.farm import wait_for, write_matrix
from support.peer import Peer
from support.programs import NEWER_TORCH, TORCH, wheelyard_json
from support.wheels import record_hash, record_text, wheel_members, write_zip

SITE = {
    "title": "Northlight Wheels",
    "logo": "logo.svg",
    "contact": "wheels@northlight.example",
    "notice": f"Wheels for torch {NEWER_TORCH} are arriving. See https://northlight.example/news.",
}
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="8" fill="#14508c"/>
<path d="M16 5l3 8 8 3-8 3-3 8-3-8-8-3 8-3z" fill="#9fe6c4"/></svg>"""

PACKAGES = {
    "block-sparse": "Block-sparse matrix products for transformers",
    "box-ops": "Rotated boxes: overlap, suppression and pooling",
    "chamfer-kit": "Chamfer and earth mover's distances between point clouds",
    "ctc-beam": "Beam search over CTC outputs, on the GPU",
    "deform-conv": "Deformable convolutions in two and three dimensions",
    "expert-gemm": "Grouped products for mixtures of experts",
    "fft-conv": "Long convolutions by the fast Fourier transform",
    "fused-adam": "Optimisers that update every tensor in one kernel",
    "fused-norm": "Layer and RMS normalisation with a fused residual",
    "graph-scatter": "Scatter, gather and segment reductions for graphs",
    "hash-grid": "Multiresolution hash encodings for neural fields",
    "int4-linear": "Linear layers with four-bit weights",
    "knn-search": "Exact nearest neighbours for batches of points",
    "mesh-raster": "A differentiable rasteriser for triangle meshes",
    "neighbour-attn": "Sliding-window attention over images and video",
    "paged-kv": "A paged key and value cache for serving language models",
    "ray-march": "Occupancy grids and ray marching for radiance fields",
    "ring-reduce": "Collectives that overlap with computation",
    "rotary-embed": "Rotary position embeddings, applied in place",
    "selective-scan": "The parallel scan behind state space models",
    "soft-sort": "Differentiable sorting and ranking",
    "sparse-voxel": "Sparse convolutions over voxel grids",
    "spline-conv": "B-spline convolutions on irregular data",
    "splat-render": "Gaussian splatting with a tiled rasteriser",
    "tensor-product": "Equivariant tensor products for molecules",
    "tiled-attn": "Exact attention in tiles, with little memory",
    "top-p-sample": "Top-k and top-p sampling without a sort",
    "transducer-loss": "The loss of RNN transducers for speech",
    "warp-flow": "Correlation and warping for optical flow",
    "wavelet-ops": "Fast wavelet transforms",
}
LICENSES = [
    "License-Expression: Apache-2.0",
    "License: BSD-3-Clause",
    "License: UNKNOWN\nClassifier: License :: OSI Approved :: MIT License",
]
# These fail on the newer torch: the first three for one cause.
BROKEN = ["box-ops", "deform-conv", "warp-flow"]
TOO_LARGE = "expert-gemm"
# The package with a history, and the one whose builds never end.
FLAGSHIP, SLOW = "tiled-attn", "splat-render"


def metadata_of(name):
    return (
        f"Summary: {PACKAGES[name]}\n{LICENSES[list(PACKAGES).index(name) % 3]}\n"
        f"Project-URL: Source, https://code.example/{name.split('-')[0]}/{name}\n"
    )


@functools.cache
def profiles():
    return {p["name"]: p["key"] for p in wheelyard_json("torch", "list")["profiles"]}


def profile_of(order):
    torch = order["target"]["torch"]
    return profiles()[f"{torch}+cu130-linux"]


def decide(order):
    project, target = order["project"], order["target"]
    if order["stage"] != "build" or target["torch"] != NEWER_TORCH:
        return {}
    error = "csrc/ops.cu:41:17: error: class at::Tensor has no member type"
    if project in BROKEN:
        place = f"/cache/work/1/{order['attempt']}-00aa/work/source"
        return {"fault": "package", "reason": f"the build failed: {place}/{error}"}
    if project == TOO_LARGE:
        return {
            "fault": "package",
            "reason": "ptxas error: Entry function uses too much shared data",
        }
    return None if project == SLOW else {}


class Describer(Peer):
    """Its wheels have the VERSION of `build.env`, and its HEADERS in their METADATA."""

    def build(self, order):
        module, env = order["project"].replace("-", "_"), order["recipe"]["build"]["env"]
        tag = "cp{0}-cp{0}-linux_x86_64".format(order["target"]["python"].replace(".", ""))
        files = {
            f"{module}/_C.so": elf_library(exports=["PyInit__C"], fatbin=fatbin_of("8.0")),
            f"{module}/__init__.py": f"# {order['attempt']}".encode(),
        }
        info = f"{module}-{env['VERSION']}.dist-info"
        members = wheel_members(files, module, env["VERSION"], tag)
        members[f"{info}/METADATA"] += env["HEADERS"].encode()
        del members[f"{info}/RECORD"]
        rows = [(path, record_hash(hashlib.sha256(d)), len(d)) for path, d in members.items()]
        members[f"{info}/RECORD"] = record_text([*rows, (f"{info}/RECORD", "", "")]).encode()
        wheel = self.blobs[order["attempt"]] = write_zip(io.BytesIO(), members.items()).getvalue()
        return {
            "wheel": f"{module}-{env['VERSION']}-{tag}.whl",
            "outputs": {":wheel": hashlib.sha256(wheel).hexdigest()},
            "profile": profile_of(order),
            "compiles": {"total": 9, "cache_hits": 7, "spent_ms": 900_000, "saved_ms": 5_400_000},
        }

    def smoke(self, order):
        result = super().smoke(order)
        result["evidence"]["profile"] = profile_of(order)
        return result


def configure(state, **site):
    state.mkdir(exist_ok=True)
    (state / "logo.svg").write_text(LOGO)
    (state / "coordinator.yaml").write_text(json.dumps({"site": SITE | site}))


def submit(farm, name, version, *flags, headers=None, **axes):
    env = {"VERSION": version, "HEADERS": metadata_of(name) if headers is None else headers}
    matrix = write_matrix(farm.state.parent, name=name, axes=axes, build={"env": env})
    return farm.run("submit", matrix, *flags, status=None)["release"]


def which(farm, project, times=1, **stack):
    query = urlencode({"torch": TORCH, "cuda": "13.0", "python": "3.12", **stack})
    for _ in range(times):
        status, _, reply = farm.request(f"/api/v1/which/{project}?{query}")
        assert status == 200, reply
    return json.loads(reply)


def fill(farm, **usual):
    """Needs a Describer with `decide`. `usual` has axes for the packages that are not special."""
    both = {"torch": [TORCH, NEWER_TORCH]}
    submit(
        farm, FLAGSHIP, "2.7.4", "--wait", **usual | {"torch": TORCH, "python": ["3.11", "3.12"]}
    )
    for place, name in enumerate(PACKAGES):
        version = "2.8.3" if name == FLAGSHIP else f"{place % 3}.{place * 7 % 11 + 1}.{place % 4}"
        submit(
            farm, name, version, **(both if name in (*BROKEN, TOO_LARGE, FLAGSHIP) else {}) | usual
        )

    def is_settled():
        status = json.loads(farm.request("/api/v1/status")[2])
        counts = {project["name"]: project["counts"] for project in status["projects"]}
        return counts.pop(SLOW)["published"] and not any(c["building"] for c in counts.values())

    wait_for(is_settled, "the packages")
    submit(farm, SLOW, "3.0.0", torch=NEWER_TORCH)
    which(farm, FLAGSHIP, 41, torch="2.15.0", cuda="13.2")
    which(farm, BROKEN[0], 17, torch=NEWER_TORCH)
    which(farm, "lattice-gas", 9)
    which(farm, "paged-kv", 4, gpu="T4")
