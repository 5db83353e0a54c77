"""A Windows machine of the suite's own: a Wine prefix with the zip unpacked in it."""

import contextlib
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

from support.farm import started, wait_for
from support.programs import CACHE, TORCH, run, wheelyard_json

HERE = Path(__file__).parent
TOOLS = CACHE / "windows/tests"
TOOLKIT = TOOLS / "cuda/nvidia/cu13"
WINE, WINESERVER = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver"

# The toolsets of each installation in vswhere.json, in its order.
TOOLSETS = [["14.52.36101"], ["14.39.33519", "14.44.35207"], ["14.50.35717"]]


def cross_compile(source, output, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    run("x86_64-w64-mingw32-gcc-win32", "-s", source, "-o", output, *flags)


class Machine:
    def __init__(self, prefix):
        self.drive = prefix / "drive_c"
        self.programs = self.drive / "Programme für 测试/wheelyard"
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(prefix),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": os.environ.get("WINEDEBUG", "-all"),
            # Python's WMI queries crash in Wine 8; the other two would offer a download.
            "WINEDLLOVERRIDES": "wbemprox,mscoree,mshtml,winemenubuilder.exe=d",
            "WINEPATH": self.name(TOOLS / "python"),
            # Wine 8 lacks the NUMA call with which torch's OpenMP pins its threads.
            "KMP_AFFINITY": "disabled",
            "UV_CONFIG_FILE": "C:\\uv.toml",
            "UV_OFFLINE": "1",
            "WHEELYARD_SOURCES": "off",
        }

    def name(self, path):
        """What Windows calls a file."""
        inside = path.is_relative_to(self.drive)
        whole = f"C:/{path.relative_to(self.drive)}" if inside else f"Z:{path}"
        return whole.replace("/", "\\")

    def path(self, name):
        return self.drive / name.removeprefix("C:\\").replace("\\", "/")

    def _command(self, program, argv):
        return [WINE, program, *(self.name(w) if isinstance(w, Path) else w for w in argv)]

    def run(self, program, *argv, env=None, **options):
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        env = {**self.variables, **(env or {})}
        options.setdefault("cwd", self.drive)
        return run(*self._command(program, argv), env=env, timeout=900, **options)

    def start(self, program, *argv, env=None, **options):
        env = {**self.variables, **(env or {})}
        command = self._command(program, argv)
        options["stdin"] = subprocess.DEVNULL
        return started(*command, env=env, cwd=self.drive, **options)

    def wheelyard(self, *argv, **options):
        done = self.run(self.programs / "wheelyard.exe", *argv, **options)
        assert "assertion" not in done.stderr, "GLib was called wrongly"
        return done

    def wheelyard_json(self, *argv, **options):
        return json.loads(self.wheelyard(*argv, "--json", **options).stdout)

    def uv(self, *argv):
        return self.run(self.programs / "uv.exe", *argv)

    @contextlib.contextmanager
    def booted(self):
        """Wine's services and desktop would hold the pipes of the first program to need them."""
        self.drive.parent.mkdir()
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            for command in (
                [WINESERVER, "--persistent"],
                [
                    WINE,
                    "reg",
                    "add",
                    "HKCU\\Software\\Wine\\Drivers",
                    "/v",
                    "Graphics",
                    "/d",
                    "null",
                ],
                [WINE, "reg", "add", "HKCU\\Software\\Wine", "/v", "Version", "/d", "win10"],
            ):
                subprocess.run(command, env=self.variables, check=True, timeout=600, **quiet)
            cross_compile(HERE / "standins/desktop.c", self.drive / "desktop.exe")
            with self.start(self.drive / "desktop.exe", **quiet):
                wait_for((self.drive / "desktop-is-open").exists, "Wine's desktop")
                yield self
        finally:
            subprocess.run([WINESERVER, "--kill"], env=self.variables, **quiet)
            subprocess.run([WINESERVER, "--wait"], env=self.variables, **quiet)
            shutil.rmtree(self.drive.parent)

    def install(self, archive):
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(self.programs.parent)
        random = self.drive / "windows/system32/bcryptprimitives.dll"
        if not random.exists():
            cross_compile(HERE / "standins/bcryptprimitives.c", random, "-shared")
        wheels = self.name(TOOLS / "wheels")
        (self.drive / "uv.toml").write_text(f"no-index = true\nfind-links = ['{wheels}']\n")
        (self.drive / "mingw").symlink_to(TOOLS / "mingw/Library/mingw-w64")

    def install_visual_studio(self):
        """Its layout and its two entry points, with MinGW behind them."""
        installer = self.drive / "Program Files (x86)/Microsoft Visual Studio/Installer"
        cross_compile(HERE / "standins/vswhere.c", installer / "vswhere.exe")
        instances = json.loads(Path(shutil.copy(HERE / "vswhere.json", installer)).read_bytes())
        for instance, versions in zip(instances, TOOLSETS, strict=True):
            folder = self.path(instance["installationPath"]) / "VC"
            (folder / "Auxiliary/Build").mkdir(parents=True)
            shutil.copy(HERE / "standins/vcvarsall.bat", folder / "Auxiliary/Build")
            for version in versions:
                compiler = folder / "Tools/MSVC" / version / "bin/Hostx64/x64/cl.exe"
                compiler.parent.mkdir(parents=True)
                compiler.touch()


class Farm:
    """A Linux coordinator, as the programs on a Windows machine reach it."""

    def __init__(self, machine, coordinator):
        self.machine, self.coordinator = machine, coordinator
        self.server = ["--server", coordinator.url]
        self.variables = {"WHEELYARD_TOKEN": coordinator.token}

    def ask(self, *argv, **options):
        return self.machine.wheelyard_json(*argv, *self.server, env=self.variables, **options)

    def log(self):
        return self.machine.wheelyard("logs", *self.server).stdout

    def from_linux(self, *argv):
        return wheelyard_json(*argv, *self.server, env={**os.environ, **self.variables})

    @contextlib.contextmanager
    def worker(self, *options, stderr=None, **variables):
        """Its user has a toolkit on PATH, and a cache that is neither ASCII nor free of spaces."""
        token = self.from_linux("token", "create", "wine")
        settings = self.machine.drive / "worker.yaml"
        settings.write_text("env: {KMP_AFFINITY: disabled, CUDA_PATH: 'C:\\cuda'}")
        variables = {
            "WHEELYARD_WORKER_TOKEN": token["token"],
            "WHEELYARD_CACHE": "C:\\Zwischenspeicher für Räder",
            "WINEPATH": ";".join(map(self.machine.name, [TOOLS / "python", TOOLKIT / "bin"])),
            **variables,
        }
        program = self.machine.programs / "wheelyard-worker.exe"
        argv = [self.coordinator.workers, "--config", settings, *options]
        with self.machine.start(program, *argv, env=variables, stderr=stderr) as process:
            yield process

    def submit(self, folder, cuda="cpu", file="größe 大.txt", **sections):
        """From Linux, whose files can be links."""
        source = shutil.copytree(HERE / "specimen", folder / "source")
        (source / "winspec" / file).write_text("kept")
        (source / "winspec/linked.txt").symlink_to(file)
        axes = {"torch": TORCH, "cuda": cuda, "python": "3.12", "os": "windows"}
        matrix = {"name": "winspec", "source": {"path": "source"}, "matrix": axes, **sections}
        (folder / "matrix.yaml").write_text(json.dumps(matrix))
        self.from_linux("submit", folder / "matrix.yaml")

    def outcome(self):
        (cell,) = self.ask("status", "--wait", status=None)["cells"]
        return cell
