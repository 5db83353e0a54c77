import random
import shutil

import peers
import pytest
from github_mock import REPOSITORY, GitHub
from support.farm import SPECIMEN, commit_all, serving, write_matrix
from support.programs import NEWER_TORCH, TORCH
from support.wheels import make_wheel, unpack
from yard import NEW, OLD, OTHER, PUBLISHED, TWIN, Yard

PATCH = """\
--- /dev/null
+++ b/specimen/patched.py
@@ -0,0 +1 @@
+PATCHED = True
"""


def make_demo(folder, kernels, filename, torch, size=0, code=b""):
    """A wheel for `import --test`. The audit wants GPU code, so it borrows the specimen's."""
    name, version, tag = filename.removesuffix(".whl").split("-", 2)
    files = {
        f"{name}/__init__.py": code,
        f"{name}/kernels.so": kernels,
        f"{name}/origin.txt": filename.encode(),
        f"{name}/weights.bin": random.Random(size).randbytes(size),
    }
    return make_wheel(folder, files, name, version, tag, [f"torch=={torch}"])


@pytest.fixture(scope="session")
def seed(tmp_path_factory):
    """A state folder whose wheels all came through the real pipeline, with real torch and nvcc."""
    folder = tmp_path_factory.mktemp("seed")
    farm = Yard(folder / "state")
    commit_all(shutil.copytree(SPECIMEN, folder / "package"))
    (folder / "add.patch").write_text(PATCH)
    source = {"git": str(folder / "package"), "ref": "main", "patches": ["add.patch"]}
    env = {"SPECIMEN_MODE": "fast", "SPECIMEN_TOKEN": peers.SECRET}
    matrix = write_matrix(folder, source=source, build={"env": env})
    demos = [(OLD, TORCH), (NEW, TORCH, 3 << 20), (TWIN, TORCH), (OTHER, NEWER_TORCH)]
    demos += [("broken-1.0-py3-none-linux_x86_64.whl", TORCH, 0, b"1 / 0")]
    test = ["--test", "--python", "3.12", "--cuda", "13.0", "--skip-load", "*/kernels.so"]

    with serving(farm.state) as coordinator, coordinator.worker():
        farm.run_plain("submit", matrix, "--hold", "--wait")
        (library,) = unpack(farm.wheel("specimen-*"), folder / "specimen").rglob("*.so")
        for demo in demos:
            farm.run_plain("import", make_demo(folder, library.read_bytes(), *demo), *test)
            farm.run_plain("status", "--wait", status=0 if demo[0] in PUBLISHED - {TWIN} else 1)
    return farm.state


@pytest.fixture
def farm(seed, tmp_path):
    return Yard(shutil.copytree(seed, tmp_path / "state"))


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with peers.seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as url:
        peers.signed("PUT", f"{url}/wheels")
        yield url


@pytest.fixture
def bucket(s3_server, farm, tmp_path):
    """A relay to the S3 server, which is the farm's target. Users find the site at `site`."""
    with peers.Relay(s3_server) as relay:
        prefix = f"farms/{tmp_path.name}"
        relay.site = f"{s3_server}/wheels/{prefix}"
        relay.target = {"name": "bucket", "s3": f"{relay.url}/wheels", "prefix": prefix}
        relay.target |= {"user": peers.USER, "secret": peers.SECRET}
        farm.configure(relay.target)
        yield relay


@pytest.fixture
def github(farm):
    with GitHub() as mock:
        mock.target = {"name": "hub", "github": REPOSITORY, "api": mock.url}
        mock.target |= {"secret": peers.SECRET, "writes_per_minute": 60000}
        farm.configure(mock.target)
        yield mock
        assert mock.trespasses == 0
