"""meson-python, with the programs' libraries fetched before it and put in the wheel after it.

auditwheel and delvewheel cannot do that for a program without putting Python in front of it.
docs/install.md lists the config settings that this adds to meson-python's.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mesonpy

if sys.platform != "linux":
    sys.exit("wheelyard's wheels are built on Linux; docs/windows.md says how to get Windows' one")

import linux
import windows

Settings = dict[str, Any]
Target = linux.Portable | windows.Cross | None


def read(config_settings: Settings | None) -> tuple[Target, Settings]:
    """What to build for, and the settings that are meson-python's."""
    settings = dict(config_settings or {})
    source, cross = settings.pop("libraries", "conda-forge"), settings.pop("windows", None)
    if cross:
        return windows.Cross(Path(cross)), settings
    if source not in ("conda-forge", "system"):
        sys.exit(f'the setting "libraries" must be conda-forge or system, not {source}')
    return None if source == "system" else linux.Portable(), settings


@contextmanager
def prepared(target: Target, settings: Settings) -> Iterator[tuple[Path, Settings]]:
    """A scratch folder, and the settings with the target's arguments for meson."""
    with tempfile.TemporaryDirectory() as scratch:
        given = settings.get("setup-args", [])
        own = target.setup_arguments() if target else []
        arguments = [*own, *([given] if isinstance(given, str) else given)]
        yield Path(scratch), {**settings, "setup-args": arguments}


def run_wheel(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "wheel", *arguments], check=True)


def retag(info: Path, platform: str) -> None:
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: meson\nRoot-Is-Purelib: false\nTag: py3-none-{platform}\n"
    )


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    target, settings = read(config_settings)
    return [*mesonpy.get_requires_for_build_wheel(settings), *(target.requires if target else [])]


get_requires_for_build_sdist = get_requires_for_build_wheel


def build_sdist(sdist_directory: str, config_settings: Settings | None = None) -> str:
    with prepared(*read(config_settings)) as (_, settings):
        return str(mesonpy.build_sdist(sdist_directory, settings))


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    target, settings = read(config_settings)
    if not target:
        return str(mesonpy.build_wheel(wheel_directory, settings))
    with prepared(target, settings) as (scratch, settings):
        plain = scratch / mesonpy.build_wheel(str(scratch), settings)
        run_wheel("unpack", plain, "--dest", scratch / "unpacked")
        (info,) = scratch.glob("unpacked/*/*.dist-info")
        target.bundle(info.with_suffix(".data"), info / "licenses/bundled")
        retag(info, target.platform)
        run_wheel("pack", info.parent, "--dest-dir", wheel_directory)
        return f"{info.stem}-py3-none-{target.platform}.whl"
