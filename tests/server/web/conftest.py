"""One real farm for the whole suite: a coordinator, a worker, and what they have built."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
import showcase
from support.binaries import elf_library, fatbin_of
from support.browser import MARKUP, chromium, watched_page
from support.farm import SPECIMEN, Coordinator, serving, wait_for, write_matrix
from support.programs import TORCH
from support.wheels import download, make_wheel


@dataclass
class Farm:
    coordinator: Coordinator
    folder: Path

    @property
    def url(self):
        return self.coordinator.url

    def ask(self, *argv, **options):
        """The reply, whether it is a yes or a no."""
        return self.coordinator.run(*argv, status=None, **options)

    def submit(self, name, **sections):
        (self.folder / name).mkdir(exist_ok=True)
        return self.ask("submit", write_matrix(self.folder / name, **sections))["release"]

    def settle(self, release):
        """Waits for the release's one cell that a worker can do, and gives it."""

        def ended():
            cells = self.ask("status", release)["cells"]
            return next((c for c in cells if c["state"] in ("published", "failed")), None)

        return {**wait_for(ended, f"release {release}"), "release": release}


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    with serving(folder / "state") as coordinator, coordinator.worker("--name", "box"):
        yield Farm(coordinator, folder)


@pytest.fixture(scope="session")
def published(farm):
    """A cell that is published, beside two that are skipped and one that waits for Windows."""
    axes = {"cuda": ["12.8", "13.0"], "os": ["linux", "windows"]}
    cell = farm.settle(farm.submit("good", axes=axes, build={"gpu_archs": ["8.0", "9.0+PTX"]}))
    assert cell["state"] == "published", cell["reason"]
    return cell


@pytest.fixture(scope="session")
def failed(farm):
    """A cell whose compiler quotes markup, in the middle of a long log."""
    source = shutil.copytree(SPECIMEN, farm.folder / "broken-source")
    module, setup = source / "module.cpp", source / "setup.py"
    module.write_text(f"#error {MARKUP}\n{module.read_text()}")
    noise = "print(*(f'-Werror, error.cpp and other noise, {n}' for n in range(30000)), sep='\\n')"
    setup.write_text(f"{noise}\n{setup.read_text()}")
    cell = farm.settle(farm.submit("broken", source={"path": str(source)}))
    assert cell["state"] == "failed"
    return cell


@pytest.fixture(scope="session")
def fallback(farm):
    """An older specimen, published, for more stacks and other GPUs. Its waiver holds markup."""
    library = elf_library(fatbin=fatbin_of("7.5", "8.0"))
    files = {"specimen/__init__.py": b"", f"specimen/{MARKUP}.so": library}
    tag = "py3-none-manylinux_2_28_x86_64"
    wheel = make_wheel(farm.folder, files, "specimen", "0.1", tag, requires=["torch>=2.12"])
    options = ["--torch", TORCH, "--python", "3.12", "--skip-load", f"*{MARKUP}*"]
    (entry,) = farm.ask("import", wheel, "--test", *options)["wheels"]
    cell = farm.settle(entry["release"])
    assert cell["state"] == "published", cell["reason"]
    return cell


@pytest.fixture(scope="session")
def site(farm, published, fallback):
    farm.coordinator.run("export", farm.folder / "site")
    return farm.folder / "site"


@pytest.fixture(scope="session")
def torchvision(farm):
    path = download("torchvision==0.28.0", python="3.12")
    return {**farm.ask("import", path)["wheels"][0], "path": path}


@pytest.fixture(scope="session")
def marked(farm):
    """An imported wheel with markup in a package's name, a path, a symbol and its yank."""
    library = elf_library({"libc10.so": ["x" * len(MARKUP)]})
    library = library.replace(b"x" * len(MARKUP), MARKUP.encode())
    tag = "cp312-cp312-linux_x86_64"
    path = make_wheel(farm.folder, {"marked/<b>.so": library}, "marked", "1.0", tag, [MARKUP])
    (entry,) = farm.ask("import", path)["wheels"]
    farm.coordinator.run("yank", path.name, "--reason", MARKUP)
    return entry


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The farm of showcase.py, with `site`, the URL of its export."""
    folder = tmp_path_factory.mktemp("lab")
    showcase.configure(folder / "state")
    with (
        serving(folder / "state") as lab,
        showcase.Describer(lab.workers, decide=showcase.decide, slots=8),
    ):
        showcase.fill(lab)
        lab.run("export", folder / "site")
        lab.site = (folder / "site/index.html").as_uri()
        yield lab
