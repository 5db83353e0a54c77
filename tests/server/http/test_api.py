"""The HTTP API, the workers' port and the lock on the state folder."""

import functools
import http.server
import json
import re
import socket
import threading
import zipfile

import jsonschema
import pytest
import yaml
from support.farm import CELL, serving, wait_for, write_matrix
from support.programs import ROOT, wheelyard, wheelyard_json

SPEC = yaml.safe_load((ROOT / "schema/openapi.yaml").read_text())


@pytest.fixture
def coordinator(tmp_path):
    with serving(tmp_path / "state") as running:
        yield running


def make_wheel(folder, name, requires="torch"):
    project, version, *tag = name.removesuffix(".whl").split("-")
    with zipfile.ZipFile(folder / name, "w") as wheel:
        info = f"{project}-{version}.dist-info"
        wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nTag: {'-'.join(tag)}\n")
        wheel.writestr(
            f"{info}/METADATA", f"Name: demo\nVersion: {version}\nRequires-Dist: {requires}\n"
        )
    return folder / name


def test_every_route_answers_as_openapi_says(coordinator, tmp_path):
    wheel = make_wheel(tmp_path, "demo-1.0-py3-none-any.whl")
    sha256 = wheelyard_json("import", wheel, "--state", coordinator.state)["wheels"][0]["sha256"]
    wheelyard("submit", write_matrix(tmp_path), "--state", coordinator.state)
    axes = "{torch: 2.8.1, cuda: cpu, python: 3.12, os: linux}"
    matrix = f"{{name: a, source: {{sdist: a}}, matrix: {axes}}}"
    imported = {"origin": wheel.as_uri(), "sha256": sha256, "manifest": {"filename": wheel.name}}
    bodies = {
        "/which/{project}": {"text": "torch==2.10.0\nPython 3.12"},
        "/doctor": {"text": "RuntimeError: CUDA error: no kernel image is available for execution"},
        "/releases": {"matrix": matrix},
        "/wheels": imported,
        "/yank": {"wheel": wheel.name},
        "/tokens": {"name": "box"},
    }
    values = {"project": "demo", "release": "1", "attempt": "1", "sha256": sha256}
    values |= {"cell": CELL, "profile": "2.13.0+cu130-linux"}
    values |= {"worker": "box", "action": "drain", "token": "box"}
    with coordinator.worker("--name", "box", "--smoke-only"):
        wait_for(lambda: b"box" in coordinator.request("/api/v1/workers")[2], "the worker")
    assert coordinator.request("/api/v1/openapi.yaml")[2].decode().startswith("openapi:")

    for path, methods in SPEC["paths"].items():
        for method, operation in methods.items():
            if method == "parameters":
                continue
            url = "/api/v1" + path.format(**values)
            body = {"put": wheel.read_bytes(), "post": bodies.get(path, {})}.get(method)
            if "security" in operation:
                for wrong in ({}, {"Authorization": "Bearer guess"}):
                    assert coordinator.request(url, body, method.upper(), **wrong)[0] == 401, path
            token = f"Bearer {coordinator.token}"
            status, _, reply = coordinator.request(url, body, method.upper(), Authorization=token)
            assert str(status) in operation["responses"], (path, reply)
            content = operation["responses"][str(status)]["content"]
            if "application/json" in content:
                schema = {**content["application/json"]["schema"], "components": SPEC["components"]}
                jsonschema.validate(json.loads(reply), schema)


def test_which_and_doctor_answer_as_the_commands_do(coordinator, tmp_path):
    wheelyard(
        "import", make_wheel(tmp_path, "demo-1.0-py3-none-any.whl"), "--state", coordinator.state
    )
    flags = ["--torch", "2.10.0", "--gpu", "RTX 4090", "--state", coordinator.state]
    over_http = coordinator.request("/api/v1/which/Demo?torch=2.10.0&gpu=RTX+4090")[2]
    assert json.loads(over_http) == wheelyard_json("which", "demo", *flags)

    text = "torch 2.3.0\nImportError: _C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"
    over_http = coordinator.request("/api/v1/doctor", {"text": text})[2]
    assert json.loads(over_http) == wheelyard_json("doctor", "-", input=text)


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/which/demo?pyhton=3.12", None, 400, 'did you mean \\"python\\"'),
        ("/which/demo?gpu=RTX+6000", None, 400, "compute capability"),
        ("/which/demo", b"{", 400, "not valid JSON"),
        ("/which/demo", {"stack": {"python": ""}}, 400, "malformed"),
        ("/releases", {"matrix": "name: [a"}, 400, "matrix:"),
        ("/releases/9", None, 404, "no release 9"),
        ("/wheels", {"manifest": {}}, 400, "an import needs"),
    ],
)
def test_bad_requests_are_refused(coordinator, path, body, status, words):
    reply = coordinator.request("/api/v1" + path, body, Authorization=f"Bearer {coordinator.token}")
    assert (reply[0], words in reply[2].decode()) == (status, True), reply


def test_a_job_that_no_worker_can_run_says_why(coordinator, tmp_path):
    state = ["--state", coordinator.state]
    wheelyard("submit", write_matrix(tmp_path, axes={"os": "windows"}), *state)

    def reason():
        return wheelyard_json("status", *state)["cells"][0]["reason"]

    wait_for(lambda: reason() == "no worker is connected", "the first reason", seconds=60)
    host, port = coordinator.workers.split(":")
    with socket.create_connection((host, int(port)), timeout=30) as stranger:
        stranger.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert stranger.recv(100) == b""
    with coordinator.worker():
        wait_for(lambda: reason() == "no worker runs windows", "the second reason", seconds=60)


def test_a_state_folder_has_one_coordinator(coordinator):
    error = wheelyard("serve", "--http", "0", "--state", coordinator.state, status=3).stderr
    assert "another wheelyard is at work" in error


def test_two_coordinators_share_a_machine(tmp_path):
    with serving(tmp_path / "a", workers=None) as a, serving(tmp_path / "b", workers=None) as b:
        assert a.workers != b.workers
        taken = ["--http", "0", "--workers", a.workers]
        assert "cannot listen" in wheelyard("serve", *taken, status=3).stderr


def test_import_reads_a_find_links_page_and_keeps_the_origin(tmp_path):
    make_wheel(tmp_path, "demo-1.0+a-cp312-cp312-linux_x86_64.whl", "torch==2.9.1")
    make_wheel(tmp_path, "demo-1.1-cp312-cp312-linux_x86_64.whl", "torch==2.10.0")
    (tmp_path / "demo-1.2-py3-none-any.whl").write_text("no zip")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/"
        wheels = wheelyard_json("import", url, status=1)["wheels"]
        site.shutdown()
    assert [wheel.get("new") for wheel in wheels] == [True, True, None]

    match = wheelyard_json("which", "demo", "--torch", "2.9.1", "--python", "3.12")["match"]
    assert re.fullmatch(rf"{url}demo-1\.0%2Ba-\S+\.whl#sha256=\w{{64}}", match["url"])
    assert match["install"] == f'pip install "demo @ {match["url"]}" torch==2.9.1'
    paste = "PyTorch version: 2.10.0+cu128\nPython version: 3.11.4\nOS: Ubuntu 22.04 (x86_64)\n"
    miss = wheelyard_json("which", "demo", "--from", "-", input=paste, status=1)
    assert miss["nearest"]["changes"] == [{"part": "python", "from": "3.11.4", "to": "3.12"}]


def test_every_command_has_help_with_an_example():
    commands = re.findall(r"^  (\w+)", wheelyard("--help").stdout, re.MULTILINE)
    assert {"plan", "build", "which"} <= set(commands)
    for command in commands:
        assert f"wheelyard {command}" in wheelyard(command, "--help").stdout.split("Example:")[1]
    assert 'did you mean "which"' in wheelyard("whihc", status=2).stderr


def test_the_smallest_change_is_to_the_nearest_torch(tmp_path):
    for minor in range(1, 15):
        make_wheel(tmp_path, f"demo-1.0+t{minor}-py3-none-any.whl", f"torch==2.{minor}.0")
    wheelyard("import", tmp_path)
    miss = wheelyard_json("which", "demo", "--torch", "2.2.1", "--cuda", "cpu", status=1)
    assert {"part": "torch", "from": "2.2.1", "to": "2.2.0"} in miss["nearest"]["changes"]


def test_a_git_server_that_hangs_does_not_stop_the_coordinator(coordinator, tmp_path):
    state = ["--state", coordinator.state]
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        source = {"git": f"http://127.0.0.1:{server.getsockname()[1]}/never.git"}
        wheelyard("submit", write_matrix(tmp_path, source=source), *state)
        with server.accept()[0] as fetch:
            fetch.settimeout(60)
            assert fetch.recv(65536).startswith(b"GET /never.git")
            assert coordinator.request("/whl/")[0] == 200
            wheelyard("cancel", *state)
            assert fetch.recv(1) == b""
