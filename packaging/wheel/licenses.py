"""Copies the terms of the conda-forge packages that a wheel takes files from."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

PUBLIC_DOMAIN = "blessing"  # SPDX's name for SQLite's terms
HEADING = """\
These packages of conda-forge have files in this wheel, and each has its terms in a folder here.
The recipe of each names the archive of its source, and holds the patches that it was built with.

"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    files: list[str]
    info: Path


def packages_in(prefix: Path) -> list[Package]:
    records = (json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json")))
    return [
        Package(
            record["name"],
            record["version"],
            record["license"],
            record["files"],
            Path(record["extracted_package_dir"], "info"),
        )
        for record in records
    ]


def recipe_of(package: Package) -> str:
    extra = json.loads((package.info / "about.json").read_bytes()).get("extra", {})
    feedstock = extra.get("feedstock-name", package.name).removesuffix("-feedstock")
    url = f"https://github.com/conda-forge/{feedstock}-feedstock"
    return f"{url}/tree/{extra['sha']}" if extra.get("sha") else url


def copy_terms(prefix: Path, package: Package, folder: Path) -> None:
    """GCC's packages install their exception to the GPL, and leave the GPL itself to others."""
    if (package.info / "licenses").is_dir():
        shutil.copytree(package.info / "licenses", folder)
    elif exceptions := [name for name in package.files if name.startswith("share/licenses/")]:
        folder.mkdir(parents=True)
        (gpl,) = (each.info / "licenses" for each in packages_in(prefix) if each.name == "patch")
        for file in [*(prefix / name for name in exceptions), *gpl.iterdir()]:
            shutil.copy(file, folder)
    elif package.license != PUBLIC_DOMAIN:
        raise SystemExit(f"{package.name} comes without its licence, so it cannot be bundled")


def copy(prefix: Path, files: Iterable[Path], folder: Path) -> None:
    used = {file.resolve().relative_to(prefix.resolve()).as_posix() for file in files}
    lines = []
    for package in packages_in(prefix):
        if used.isdisjoint(package.files):
            continue
        copy_terms(prefix, package, folder / package.name)
        lines.append(f"{package.name} {package.version}  {package.license}  {recipe_of(package)}\n")
    (folder / "SOURCES.txt").write_text(HEADING + "".join(lines))
