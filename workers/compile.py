"""Stands in front of the compilers, so that cells which compile the same code share the result.

  compile.py prepare QUESTION ANSWER    lays out the attempt's folder, and answers with variables
  compile.py headers QUESTION ANSWER    looks again at which headers there are
  compile.py launch NAME ARGUMENT...    what each stand-in for a compiler runs

A compile's command line is made the same for every Python: the paths into the environment become
paths to links in the attempt's folder, and those are made relative. ccache then runs in its depend
mode, where a hit needs that command line and the content of every file that any pass of the
compiler read. Its usual mode would judge by one pass of nvcc, and miss a change to the others.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import Any

SCRIPT = Path(__file__).resolve()
ROOT = SCRIPT.parent
PLAN = ROOT / "compilers.json"
STAND_INS = [str(ROOT / "bin"), str(ROOT / "cuda/bin")]

SOURCE = re.compile(r"[^-].*\.(c|cc|cpp|cxx|c\+\+|C|cu|s|S)$")
HEADER_SUFFIXES = {"", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".tpp", ".def"}
COMPILE_ONLY = {"-c", "--compile", "-dc", "--device-c"}
PATH_ARGUMENT = re.compile(r"(-I|-isystem=?|-iquote|-idirafter|-include|--include-path=|)(/.*)")
OUTPUT_OPTIONS = {"-o", "--output-file", "-MF", "-MT", "-MQ"}
HOST_OPTIONS = ("-ccbin", "--compiler-bindir")
NVCC_HELPERS = ["cicc", "cudafe++", "ptxas", "fatbinary", "nvlink"]
STABLE_ABI_OPTION = re.compile(r"(-D)?TORCH_(TARGET_VERSION|STABLE_ONLY)(=|$)")
UNSTABLE_HEADER = re.compile(
    rb"torch/include/(?!torch/(headeronly|csrc/stable|csrc/inductor/aoti_torch/(c|generated))/)"
)

# ccache knows only the short spellings, and -MMD would leave out the system's headers.
SPELLINGS = {
    "-MMD": "-MD",
    "--generate-dependencies-with-compile": "-MD",
    "--generate-nonsystem-dependencies-with-compile": "-MD",
    "--dependency-output": "-MF",
}
# These change what a compiler makes, and ccache does not know them all.
COMPILER_VARIABLES = re.compile(
    r"NVCC_\w+|(CUDAFE|PTXAS|OCG|NVVM)_FLAGS|(SYSTEM_)?INCLUDES|COMPILER_PATH|GCC_EXEC_PREFIX"
    r"|CPATH|C(PLUS)?_INCLUDE_PATH|SOURCE_DATE_EPOCH"
)
CCACHE_SETTINGS = {
    "CCACHE_DIRECT": "1",
    "CCACHE_DEPEND": "1",
    "CCACHE_NOHASHDIR": "1",
    "CCACHE_NOINODECACHE": "1",
    # Every file is fresh here, and uv's links change the times of torch's. Contents still count.
    "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",
}


def says(*argv: str) -> str:
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return os.fsdecode(done.stdout).strip()


def digest(texts: list[str], files: list[str | None]) -> str:
    summary = hashlib.blake2b(json.dumps(texts).encode(), digest_size=20)
    for path in filter(None, files):
        with open(path, "rb") as file:
            for piece in iter(functools.partial(file.read, 1 << 20), b""):
                summary.update(piece)
    return summary.hexdigest()


def host_identity(compiler: str) -> str:
    """The driver is small and seldom changes; the programs that it runs do the work."""
    helpers = [says(compiler, f"-print-prog-name={name}") for name in ("cc1", "cc1plus", "as")]
    return digest([says(compiler, "--version")], [compiler, *map(shutil.which, helpers)])


def nvcc_identity(nvcc: str, host: str) -> str:
    steps = says(nvcc, "-ccbin", host, "--dryrun", "-c", "-x", "cu", os.devnull)
    settings = dict(re.findall(r"^#\$ (\w+)=(.*)$", steps, re.M))
    helpers = [shutil.which(name, path=settings.get("PATH")) for name in NVCC_HELPERS]
    data = [*Path(settings.get("NVVMIR_LIBRARY_DIR", os.devnull)).glob("*.bc")]
    data += Path(nvcc).parent.glob("nvcc.profile")
    return digest([says(nvcc, "--version")], [nvcc, *helpers, *map(str, sorted(data))])


def header_names(*folders: Path) -> str:
    """ccache checks the headers that were read, not whether a new one would now be found first."""
    names = [
        os.path.join(parent[len(str(folder)) :], name)
        for folder in folders
        for parent, _, files in os.walk(folder)
        for name in files
        if os.path.splitext(name)[1] in HEADER_SUFFIXES
    ]
    return digest(sorted(names), [])


def find_compiler(name: str) -> str | None:
    """Passes over the stand-ins, and over links that put ccache in a compiler's place."""
    for folder in os.get_exec_path():
        found = shutil.which(name, path=folder)
        if found and folder not in STAND_INS and not os.path.realpath(found).endswith("ccache"):
            return os.path.abspath(found)
    return None


def write_stand_in(path: Path) -> None:
    """It finds this script from its own place, so that a saved folder works after a move."""
    python = shlex.quote(os.path.realpath(sys.executable))
    script = os.path.relpath(SCRIPT, path.parent)
    here = '"$(dirname "$(readlink -f "$0")")"'
    name = shlex.quote(path.name)
    path.write_text(f'#!/bin/sh\nexec {python} -I -S {here}/{script} launch {name} "$@"\n')
    path.chmod(0o755)


def stand_in_for_host(compilers: dict[str, str]) -> dict[str, str]:
    variables = {}
    for variable, usual in (("CC", ["gcc", "cc"]), ("CXX", ["g++", "c++"])):
        words = shlex.split(os.environ.get(variable) or usual[0 if shutil.which(usual[0]) else 1])
        command, *options = [word for word in words if not word.endswith("ccache")] or usual[:1]
        real = find_compiler(command)
        if real:
            name = os.path.basename(command)
            compilers.update(dict.fromkeys([*usual, name], real))
            variables[variable] = " ".join(map(shlex.quote, [name, *options]))
    (ROOT / "bin").mkdir()
    for name in compilers:
        write_stand_in(ROOT / "bin" / name)
    return variables


def stand_in_for_toolkit(toolkit: Path) -> None:
    (ROOT / "cuda/bin").mkdir(parents=True)
    write_stand_in(ROOT / "cuda/bin/nvcc")
    for entry in [*toolkit.iterdir(), *(toolkit / "bin").iterdir()]:
        link = ROOT / "cuda" / entry.relative_to(toolkit)
        if not link.exists():
            link.symlink_to(entry)


def link_environment() -> dict[str, str]:
    """Gives each folder that differs by Python its one name in the attempt's folder."""
    from importlib.util import find_spec

    torch = find_spec("torch")
    assert torch and torch.origin
    places = {
        "torch": str(Path(torch.origin).parent),
        "site": sysconfig.get_path("platlib"),
        "python": sysconfig.get_path("include"),
        "include": os.path.join(sys.prefix, "include"),
    }
    for name, place in places.items():
        if name == "python" and os.path.isdir(place):
            # A compiler may note a header by its real path, which would lead to another Python's.
            shutil.copytree(place, ROOT / name)
        else:
            (ROOT / name).symlink_to(os.path.relpath(place, ROOT) if is_ours(place) else place)
    return places


def is_ours(path: str) -> bool:
    return (path + "/").startswith(f"{ROOT}/")


def note_headers(question: dict[str, Any]) -> dict[str, str]:
    headers = header_names(ROOT / "source", ROOT / "torch/include")
    PLAN.write_text(json.dumps({**json.loads(PLAN.read_bytes()), "headers": headers}))
    return {}


def prepare(question: dict[str, Any]) -> dict[str, str]:
    compilers: dict[str, str] = {}
    variables = stand_in_for_host(compilers)
    plan = {**question, "compilers": compilers, "places": link_environment()}
    identities = {real: host_identity(real) for real in {*compilers.values()} if plan["ccache"]}
    toolkit = question["toolkit"]
    if toolkit:
        stand_in_for_toolkit(Path(toolkit))
        # nvcc seeks its settings beside the name that it was run by, and conda-forge's is a link.
        compilers["nvcc"] = nvcc = os.path.realpath(os.path.join(toolkit, "bin", "nvcc"))
        if plan["ccache"]:
            identities[nvcc] = nvcc_identity(nvcc, compilers.get("c++", "c++"))
        if os.environ.get("CUDA_HOME") == toolkit:
            variables["CUDA_HOME"] = str(ROOT / "cuda")
            if shlex.quote(str(ROOT)) != str(ROOT):
                # Older torches leave nvcc's path unquoted in their ninja files. PATH leads to it.
                variables["PYTORCH_NVCC"] = os.environ.get("PYTORCH_NVCC", "nvcc")
    PLAN.write_text(json.dumps({**plan, "identities": identities}))
    note_headers({})

    # torch and CMake would put ccache in front of the stand-ins, with its inexact settings.
    variables.update(TORCH_NO_COMPILER_WRAPPER="1", CCACHE_DISABLE="1")
    return {**variables, "PATH": os.pathsep.join([*STAND_INS, *os.get_exec_path()])}


def with_real_host(arguments: list[str], compilers: dict[str, str]) -> tuple[list[str], str]:
    """nvcc must run the host compiler itself, not its stand-in."""
    host, rest, words = os.environ.get("NVCC_CCBIN", "c++"), [], iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if option in HOST_OPTIONS:
            host = value if equals else next(words, "")
        else:
            rest.append(word)
    if os.path.dirname(host) in ("", *STAND_INS):
        host = compilers.get(os.path.basename(host)) or find_compiler(host) or host
    return ["-ccbin", host, *rest], host


def same_for_every_python(arguments: list[str], places: dict[str, str]) -> list[str]:
    def settled(path: str) -> str:
        for name, place in places.items():
            if (path + "/").startswith(place + "/"):
                path = f"{ROOT}/{name}{path[len(place) :]}"
                break
        if not is_ours(path) or not is_ours(os.getcwd()):
            return path
        # Only as far as the first "..", which may follow a link.
        plain, up, rest = path.partition("/../")
        return os.path.relpath(plain) + up + rest

    result: list[str] = []
    for word in arguments:
        match = PATH_ARGUMENT.fullmatch(word)
        is_output = result and result[-1] in OUTPUT_OPTIONS
        result.append(match[1] + settled(match[2]) if match and not is_output else word)
    return [SPELLINGS.get(word, word) for word in result]


def with_escaped_target(arguments: list[str]) -> list[str]:
    """nvcc leaves a space in its rule's target bare, and ccache then keeps nothing."""
    output = arguments[arguments.index("-o") + 1] if "-o" in arguments[:-1] else ""
    if " " not in output or "-MT" in arguments:
        return arguments
    return [*arguments, "-MT", output.replace(" ", "\\ ")]


def through_ccache(plan: dict[str, Any], argv: list[str], host: str, scratch: str) -> list[str]:
    known = plan["identities"]
    identity = [known.get(program) or host_identity(program) for program in (argv[0], host)]
    identity += sorted(f"{k}={v}" for k, v in os.environ.items() if COMPILER_VARIABLES.fullmatch(k))
    identity.append(plan["headers"])

    os.environ.pop("CCACHE_DISABLE", None)
    os.environ.setdefault("CCACHE_DIR", plan["cache"])
    os.environ.setdefault("CCACHE_MAXSIZE", "20G")
    os.environ.update(CCACHE_SETTINGS, CCACHE_STATSLOG=f"{scratch}/stats")
    os.environ["CCACHE_COMPILERCHECK"] = "string:" + digest(identity, [])
    return [plan["ccache"], *argv]


def note_torch_headers(argv: list[str]) -> None:
    """Any header outside the stable ABI may put this torch's constants or layouts in the code."""
    rules = [path for option, path in zip(argv, argv[1:]) if option == "-MF"]
    if any(map(STABLE_ABI_OPTION.match, argv)):
        kind = "declared"
    elif rules and os.path.isfile(rules[-1]):
        kind = "other" if UNSTABLE_HEADER.search(Path(rules[-1]).read_bytes()) else "stable"
    else:
        kind = "other"
    with open(ROOT / "headers.log", "a") as log:
        log.write(f"{kind}\n")


def run_and_note(argv: list[str], source: str, scratch: str) -> int:
    import resource

    start = time.monotonic()
    status = subprocess.run(argv, check=False, close_fds=False).returncode
    stats = Path(scratch, "stats")
    outcome = (
        "cached" if stats.exists() and "\ndirect_cache_hit" in stats.read_text() else "compiled"
    )
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    name = os.path.relpath(source, ROOT / "source")
    with open(ROOT / "compiles.log", "a", errors="replace") as log:
        log.write(f"{outcome:8} {time.monotonic() - start:7.1f} s {megabytes:6} MB  {name}\n")
    return status if status >= 0 else 128 - status


def launch(name: str, arguments: list[str]) -> int:
    plan = json.loads(PLAN.read_bytes())
    os.environ["PATH"] = os.pathsep.join(p for p in os.get_exec_path() if p not in STAND_INS)
    host = compiler = plan["compilers"][name]
    if name == "nvcc":
        arguments, host = with_real_host(arguments, plan["compilers"])
    sources = [word for word in arguments if SOURCE.match(word) and os.path.isfile(word)]
    if not sources:
        os.execv(compiler, [compiler, *arguments])

    makes_object = not COMPILE_ONLY.isdisjoint(arguments)
    argv = [
        compiler,
        *(same_for_every_python(arguments, plan["places"]) if makes_object else arguments),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        if makes_object and "-MD" not in argv:
            argv += ["-MD", "-MF", f"{scratch}/dependencies"]
        if plan["ccache"] and makes_object and os.path.isfile(host):
            argv = with_escaped_target(argv) if name == "nvcc" else argv
            argv = through_ccache(plan, argv, host, scratch)
        status = run_and_note(argv, sources[0], scratch)
        if status == 0:
            note_torch_headers(argv)
        return status


def main(action: str, *arguments: str) -> None:
    if action == "launch":
        sys.exit(launch(arguments[0], list(arguments[1:])))
    question, answer = map(Path, arguments)
    act = {"prepare": prepare, "headers": note_headers}[action]
    answer.write_text(json.dumps(act(json.loads(question.read_bytes()))))


if __name__ == "__main__":
    main(*sys.argv[1:])
