"""Releases for a simulated worker, and what a channel then offers by the `packaging` library."""

import json

from packaging.utils import parse_wheel_filename

from packaging import tags
from support.farm import write_matrix
from support.programs import TORCH

CHANNEL = f"/whl/cu130/torch{TORCH}/"
PLATFORMS = [*(f"manylinux_2_{minor}_x86_64" for minor in range(36, 4, -1)), "linux_x86_64"]


def submit(
    farm, pythons=("3.12",), *flags, name="specimen", build=None, status=0, wait=True, **env
):
    """Returns the cells. Names in capitals go to `build.env`, which tells a Peer what to make."""
    build = {"env": env, **(build or {})}
    matrix = write_matrix(farm.state.parent, axes={"python": pythons}, name=name, build=build)
    flags += ("--wait",) if wait else ()
    return farm.run("submit", matrix, *flags, status=status, timeout=120)["cells"]


def offered(farm, python, project="specimen", yanked_too=False):
    """The channel's files that an installer on this Python can take, its first choice first."""
    version = tuple(map(int, python.split(".")))
    interpreter = "cp" + python.replace(".", "")
    supported = [
        *tags.cpython_tags(version, [interpreter], PLATFORMS),
        *tags.compatible_tags(version, interpreter, PLATFORMS),
    ]
    priority = {tag: -place for place, tag in enumerate(supported)}
    accept = "application/vnd.pypi.simple.v1+json"
    status, _, page = farm.request(f"{CHANNEL}{project}/", Accept=accept)

    ranked = []
    for file in json.loads(page)["files"] if status != 404 else []:
        _, labelled, build, own = parse_wheel_filename(file["filename"])
        usable = [priority[tag] for tag in own if tag in priority]
        if usable and (yanked_too or not file["yanked"]):
            ranked.append((labelled, max(usable), build, file["filename"]))
    return [filename for *_, filename in sorted(ranked, reverse=True)]
