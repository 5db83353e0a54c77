"""The JSON Schemas, against the loaders that they describe."""

import copy
import json
import re

import pytest
from jsonschema import Draft202012Validator
from support.programs import ROOT
from support.settings import KINDS, loader_complaint, schema, schema_complaints

CELL = {"torch": "2.13.0", "cuda": "13.0", "python": "3.12", "os": "linux"}
LEAST = {
    "matrix": {"name": "demo", "source": {"path": "."}, "matrix": CELL},
    "worker": {},
    "coordinator": {},
}
NONSENSE = "zzzzzzzzzzzz"


def places(kind):
    """Each key at any depth, as its path and its schema. The first is the whole file."""
    root = schema(kind)

    def walk(path, node):
        for form in node.get("anyOf", []):  # such as a list of rules, or one rule alone
            node = {**form, **node} if "$ref" in form else node
        if "$ref" in node:
            node = {**root["$defs"][node["$ref"].removeprefix("#/$defs/")], **node}
        yield path, node
        for key, child in node.get("properties", {}).items():
            yield from walk((*path, key), child)

    return list(walk((), root))


@pytest.fixture
def ask(tmp_path):
    """What the loader and the schema say of the least file, with this value at this path."""

    def ask(kind, path, value):
        document = place = copy.deepcopy(LEAST[kind])
        for key in path[:-1]:
            place = place.setdefault(key, {})
        place[path[-1]] = value
        text = json.dumps(document)
        (tmp_path / "file.yaml").write_text(text)
        return loader_complaint(kind, tmp_path / "file.yaml"), schema_complaints(kind, text)

    return ask


def offered(complaint):
    return set(re.search(r"expected one of: (.*)", complaint)[1].split(", "))


@pytest.mark.parametrize("kind", KINDS)
def test_a_schema_is_valid_and_describes_every_key(kind):
    Draft202012Validator.check_schema(schema(kind))
    assert [path for path, node in places(kind) if "description" not in node] == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_loader_and_its_schema_know_the_same_keys_and_words(kind, ask):
    for path, node in places(kind):
        if "properties" in node:
            loader, validator = ask(kind, (*path, NONSENSE), "1")
            assert offered(loader) == set(node["properties"]), path
            assert validator, path
        elif "enum" in node:
            loader, _ = ask(kind, path, NONSENSE)
            assert offered(loader) == set(node["enum"]) - {False}, path


HEAD = "name: demo\nsource: {path: .}\n"
AXES = "matrix:\n  torch: 2.13\n  cuda: [cpu, 13.0]\n  python: [3.10, py311]\n  os: linux\n"
OWN = "  axes: {head_dim: [64, 128]}\n"
BOTH_TAKE = [
    ("matrix", HEAD + AXES + "smoke: {gpu: off, import: demo, import_needs_gpu: 'yes'}"),
    ("matrix", HEAD + AXES + "build: {jobs: '4', glibc: 2.28, env: {A: 1, B: true, C: }}\nsmoke:"),
    ("matrix", "x-old: &old [7.5, 8.0]\n" + HEAD + AXES + "build: {gpu_archs: [*old, sm_90]}"),
    ("matrix", HEAD + AXES + "  exclude: {cuda: cpu}\noverrides: {when: {python: '>=3.11'}}"),
    ("matrix", HEAD + AXES + OWN + "  exclude: [{head_dim: 64, cuda: cpu}]"),
    ("matrix", "name: demo\nsource: {git: x, ref: 1.10, submodules: false}\n" + AXES),
    ("worker", ""),
    ("worker", "toolkits: /opt/cuda\nmax_cache: 2.5 GiB\nidle_exit: 1h 30m\nname: 7"),
    ("coordinator", "http: 8470\ntargets: {name: site, folder: site, channels: cu130/*}"),
    ("matrix", f"extends: {ROOT}/matrices/defaults.yaml\n" + HEAD + "matrix: {python: 3.11}"),
    *((kind, (ROOT / f"workers/{kind}.yaml").read_text()) for kind in KINDS[1:]),
]
BOTH_REFUSE = [
    ("matrix", HEAD),
    ("matrix", HEAD + AXES.replace("linux", "[]")),
    ("matrix", HEAD + AXES + "  exclude: [{head_dim: 64}]"),
    ("matrix", HEAD + AXES + "overrides: [{when: {pyhton: 3.12}}]"),
    ("matrix", HEAD + AXES + "overrides: [{build: {jobs: 2}}]"),
    ("matrix", HEAD + AXES + "build: {timeout: 6}"),
    ("matrix", "name: demo\nsource: {path: ., git: x}\n" + AXES),
    ("matrix", "name: demo\nsource: {path: ., ref: main}\n" + AXES),
    ("worker", "slots: 0"),
    ("worker", "max_cache: 100"),
    ("worker", "smoke_only: perhaps"),
    ("coordinator", "pools: [{name: cpu}]"),
    ("coordinator", "targets: [{name: site}]"),
]


@pytest.mark.parametrize(
    ("kind", "text"), BOTH_TAKE + BOTH_REFUSE, ids=range(len(BOTH_TAKE + BOTH_REFUSE))
)
def test_they_take_and_refuse_the_same_files(tmp_path, kind, text):
    (tmp_path / "file.yaml").write_text(text)
    complaints = [loader_complaint(kind, tmp_path / "file.yaml"), schema_complaints(kind, text)]
    assert not any(complaints) if (kind, text) in BOTH_TAKE else all(complaints), complaints
