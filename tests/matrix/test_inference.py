"""What `init` makes of each kind of project and source, and which stack a bare source gets."""

import http.server
import shutil
import textwrap
import threading

import pytest
import yaml
from support.farm import commit_all, git
from support.programs import TORCH, make_environment, wheelyard, wheelyard_json

SETUP = 'import os\nsetup(name="demo", ext_modules=[CUDAExtension("demo._C", ["k.cu"])])\n'
OPERATOR = 'TORCH_LIBRARY(%s, m) {\n  m.def("f(Tensor x) -> Tensor");\n}\n'
SCIKIT = (
    '[project]\nname = "demo"\n[build-system]\nbuild-backend = "scikit_build_core.build"\n'
    'requires = ["scikit-build-core", "cmake>=3.26"]\n'
)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("WHEELYARD_CACHE", raising=False)


def make(folder, files=None, newline="\n"):
    for name, text in {"setup.py": SETUP, "k.cu": "", **(files or {})}.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(textwrap.dedent(text), newline=newline)
    return folder


def init(source, *flags, **options):
    text = wheelyard("init", source, "-o", "-", *flags, **options).stdout
    return yaml.load(text, yaml.BaseLoader)


KINDS = {
    "nothing special": ({}, {}),
    "a switch that CI sets": (
        {
            "setup.py": SETUP
            + """\
on = os.getenv("DEMO_FAST_OPS", "no") == "TRUE"
skip = os.getenv("DEMO_SKIP_CUDA") or os.getenv("DEMO_RARE_OPS") or os.getenv("VERBOSE")
already = os.environ.get("USE_CUDA", "1")
""",
            ".github/workflows/w.yml": 'env:\n  DEMO_FAST_OPS: "TRUE"\n  DEMO_SKIP_CUDA: 1\n'
            "  VERBOSE: 1\n  # DEMO_RARE_OPS: 1\n",
        },
        {"build": {"env": {"DEMO_FAST_OPS": "TRUE"}}},
    ),
    "a switch in a helper": (
        {"setup.py": "import tools.flags\n" + SETUP, "tools/flags.py": 'os.getenv("WITH_CUDA")'},
        {"build": {"env": {"WITH_CUDA": "1"}}},
    ),
    "switches in a table": (
        {
            "setup.py": SETUP + 'T = {"D_CUDA_EXT": 1, "D_CONTRIB_EXT": 2}\n'
            'os.environ["D_CUDA_ARCHITECTURES"]',
            "README.md": "D_CUDA_EXT=1 D_CONTRIB_EXT=1 pip install .",
        },
        {"build": {"env": {"D_CUDA_EXT": "1", "D_CUDA_ARCHITECTURES": "{gpu_archs_sm}"}}},
    ),
    "an import that insists on a GPU": (
        {"demo/__init__.py": "if not torch.cuda.is_available():\n\traise OSError"},
        {"smoke": {"import_needs_gpu": "true"}},
    ),
    "CMake's options": (
        {
            "setup.py": None,
            "pyproject.toml": SCIKIT,
            "CMakeLists.txt": """
                set(BACKEND "cpu" CACHE STRING "Where it runs")
                set(MODE "fast" CACHE STRING "Not about cuda")
                option(DEMO_USE_CUDA "Kernels" OFF)
                option(DEMO_CUDA_DEBUG "Slow" OFF)
                option(WITH_CUDA "Already on" ON)
                if(${BACKEND} STREQUAL "cuda")
                """,
        },
        {"build": {"env": {"CMAKE_ARGS": "-DBACKEND=cuda -DDEMO_USE_CUDA=ON"}}},
    ),
    "what the build needs": (
        {
            "setup.py": "import numpy, json\nfrom pkg_resources import parse_version\n" + SETUP,
            "k.cu": "#include <cufft.h>\n",
        },
        {"build": {"requires": ["numpy", "setuptools<81"], "cuda_components": ["cufft"]}},
    ),
    "only JIT": ({"setup.py": 'setup(name="demo")'}, {"audit": {"gpu_code": "jit"}}),
    "undeclared imports": (
        {
            "setup.py": SETUP.replace("name=", 'install_requires=["opencv-python>=4"], name='),
            "requirements.txt": "Rare_Thing>=2  # a comment\nunused\n",
            "demo/__init__.py": '"""\nimport scipy\n"""\nfrom . import (\n  core,\n)\n',
            "demo/core.py": """
                import os, cv2, rare_thing as r, never_heard_of
                from yaml import load
                try:
                    import pandas
                except ImportError:
                    pass
                """,
            "demo/unreached.py": "import einops\n",
        },
        {"metadata": {"requires": {"add": ["PyYAML", "Rare_Thing"]}}},
    ),
    "a nested project": (
        {"x.cpp": OPERATOR % "a", "sub/setup.py": SETUP, "sub/x.cpp": OPERATOR % "b"},
        {"smoke": {"ops": ["a::f"]}},
    ),
    "operators under an #if": ({"x.cpp": f"#ifdef RARE\n{OPERATOR % 'a'}#endif\n"}, {}),
    "operators that are loaded later": ({"x.cpp": OPERATOR % "a", "demo/__init__.py": ""}, {}),
    "a hollow package": (
        {"demo/__init__.py": "", "demo/ops/__init__.py": "N = torch.cuda.get_device_name(0)\n"},
        {"smoke": {"import": ["demo.ops"], "import_needs_gpu": "true"}},
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(("files", "settings"), KINDS.values(), ids=KINDS)
def test_the_settings_of_each_kind_of_project(tmp_path, files, settings, newline):
    matrix = init(make(tmp_path / "p", files, newline))
    sections = ("build", "metadata", "audit", "smoke")
    assert {key: matrix[key] for key in sections if matrix.get(key)} == settings
    assert matrix["matrix"]["cuda"] != ["cpu"]


@pytest.mark.parametrize(
    "code",
    [
        'extras = {"name": "x"}\nkeys = {"data": {"a": 1}, "name": "real"}\nsetup(**keys)',
        'keys = dict(ext_modules=[Extension(name="x")], name="real")\nsetup(zip_safe=0, **keys)',
        'NAME = os.environ.get("WHEEL_NAME", "real")\nsetup(name=NAME)',
        'setup(name=os.getenv("WHEEL_NAME", default="real"))',
    ],
)
def test_a_name_that_is_not_written_in_the_call(tmp_path, code):
    assert init(make(tmp_path / "p", {"setup.py": code}))["name"] == "real"


def test_a_project_below_the_top(tmp_path):
    make(tmp_path / "p/one")
    assert init(tmp_path / "p")["source"]["subdir"] == "one"
    make(tmp_path / "p/two")
    assert "--subdir: one, two" in wheelyard("init", tmp_path / "p", status=2).stderr
    assert init(tmp_path / "p", "--subdir", "two")["source"]["subdir"] == "two"


def test_an_extension_inside_plain_python_is_the_project(tmp_path):
    top = make(tmp_path / "p", {"setup.py": 'setup(name="model")', "k.cu": None})
    make(top / "examples/extension")
    make(top / "tools", {"setup.py": 'setup(name="tools")', "k.cu": None})
    assert init(top)["name"] == "model"
    make(top / "model/decoder/pixel/ops")
    assert init(top)["source"]["subdir"] == "model/decoder/pixel/ops"
    assert init(top, "--subdir", ".")["name"] == "model"
    make(top / "more")
    assert "model/decoder/pixel/ops, more, or ." in wheelyard("init", top, status=2).stderr


def test_a_git_url_is_pinned_and_takes_only_the_submodules_that_it_needs(tmp_path):
    urls = {"csrc/cutlass": "NVIDIA/cutlass", "csrc/ck": "ROCm/ck", "evals/harness": "x/harness"}
    modules = "".join(
        f'[submodule "{path}"]\n\tpath = {path}\n\turl = ../{url}\n' for path, url in urls.items()
    )
    uses = 'dirs = [root / "csrc" / "cutlass", "csrc/ck"]\n'
    origin = make(tmp_path / "origin", {".gitmodules": modules, "setup.py": SETUP + uses})
    commit_all(origin)
    git(origin, "tag", "rel/1.0")
    make(origin / "inner", {"setup.py": 'setup(name="inner")'})
    head = commit_all(origin)
    url = origin.as_uri()

    assert init(url)["source"] == {"git": url, "ref": head, "submodules": ["csrc/cutlass"]}
    assert init(f"git+{url}@rel/1.0")["source"]["ref"] == "rel/1.0"
    assert init(origin, "--ref", "rel/1.0")["source"]["git"] == str(origin)
    inner = init(f"{url}@main#subdirectory=inner")
    assert (inner["name"], inner["source"]["submodules"]) == ("inner", "none")
    assert "no tag, branch or commit" in wheelyard("init", f"{url}@v9", "-o", "-", status=2).stderr


def test_a_clone_is_named_by_its_commit_while_that_has_its_files(tmp_path):
    head = commit_all(make(tmp_path / "origin"))
    git(tmp_path, "clone", "--quiet", "origin", "clone")
    clone = tmp_path / "clone"
    git(clone, "remote", "set-url", "origin", "https://me:secret@example.org/demo.git")
    assert init(clone)["source"] == {"git": "https://example.org/demo.git", "ref": head}
    git(clone, "tag", "v1.0")
    assert init(clone)["source"]["ref"] == "v1.0"
    (clone / "k.cu").write_text("// edited")
    assert init(".", cwd=clone)["source"] == {"path": "."}
    commit_all(clone)
    assert init(".", cwd=clone)["source"] == {"path": "."}, "origin lacks this commit"


def test_an_sdist(tmp_path):
    make(tmp_path / "demo-1.0")
    shutil.make_archive(tmp_path / "demo-1.0", "gztar", tmp_path, "demo-1.0")
    wheelyard("init", "demo-1.0.tar.gz", cwd=tmp_path)
    matrix = yaml.safe_load((tmp_path / "matrix.yaml").read_text())
    assert (matrix["name"], matrix["source"]) == ("demo", {"sdist": "demo-1.0.tar.gz"})


def cell_for(*argv):
    [cell] = wheelyard_json("plan", *argv)["cells"]
    return cell["id"]


def test_the_stack_is_the_environments_unless_flags_choose(tmp_path, monkeypatch):
    project = make(tmp_path / "p", {"pyproject.toml": '[project]\ndependencies = ["torch<2.11"]'})
    with monkeypatch.context() as shared:
        shared.delenv("XDG_CACHE_HOME")
        environment = make_environment(tmp_path / "env", "3.12").parents[1]
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    assert cell_for(project) == "torch2.10.0-cu128-py3.12-linux", "the newest that it accepts"

    torch = environment / "lib/python3.12/site-packages/torch"
    version = "__version__ = '2.9.1+cu126'\ncuda = '12.6'\n"
    make(torch, {"__init__.py": "", "version.py": version})
    assert cell_for(project) == "torch2.9.1-cu126-py3.12-linux"
    assert cell_for(project, "--cuda", "cu130") == "torch2.9.1-cu130-py3.12-linux"
    assert cell_for(project, "--torch", TORCH) == f"torch{TORCH}-cu130-py3.12-linux"


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["matrix.yaml", "--torch", TORCH], "taken for a matrix file"),
        (["absent.yaml"], "absent.yaml"),
        ([".", "--gpu-archs", "fast"], "not a GPU architecture"),
        ([".", "--torch", TORCH, "--gpu-archs", "7.0"], "CUDA 13.0 cannot compile for 7.0"),
        ([".", "--cuda", "rocm6.2"], "does not build for rocm6.2"),
        ([".", "--subdir", "../x"], "a folder inside the source"),
        (["demo==1", "--ref", "main"], "--ref goes with git"),
        (["https://me:secret@127.0.0.1/demo.git"], "holds no credentials"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, argv, words):
    stderr = wheelyard("build", *argv, cwd=make(tmp_path), status=2).stderr
    assert words in stderr and "secret" not in stderr
    assert not (tmp_path / "default-state").exists()


@pytest.mark.parametrize("ending", ["@v1", "/tree/v1/csrc", "/-/tree/v1", "/releases/tag/v1"])
def test_a_forges_page_stands_for_its_repository(ending):
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/team/demo"
        done = wheelyard("init", url + ending, "-o", "-", status=None, timeout=60)
        server.shutdown()
    assert f"fetching {url}\n" in done.stderr and done.returncode
