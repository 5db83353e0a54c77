"""The rules in the data, and the commands that they print."""

import json
import os
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml
from support.data_bundles import save_bundle
from support.mirror import dao_names, mirror_of_sources
from support.programs import ROOT, wheelyard

HERE = Path(__file__).parent
EXAMPLES = tomllib.loads((HERE / "rules.toml").read_text("utf-8"))
SETDEVICE = "flash_attn_2_cuda.abi3.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"


def table(name):
    return yaml.load((ROOT / f"data/doctor-{name}.yaml").read_text("utf-8"), yaml.BaseLoader)


RULES, CAUSES = table("rules"), table("causes")


def diagnose(text, *options, env=os.environ):
    return json.loads(
        wheelyard("doctor", "-", "--json", *options, input=text, status=None, env=env).stdout
    )


def commands_of(report):
    return [command for fix in report["fixes"] for command in fix["commands"]]


def with_tables(cache, **tables):
    files = {
        f"doctor-{name}.yaml": json.dumps(rows, ensure_ascii=False).encode()
        for name, rows in tables.items()
    }
    save_bundle(cache, files)
    return {**os.environ, "WHEELYARD_CACHE": str(cache)}


def answer(example, env=os.environ):
    """The cause, and whether doctor says what it should."""
    text = example.get("text") or (HERE / example["case"] / "input.txt").read_text("utf-8")
    report = diagnose(text, env=env)
    lines = [f"{symptom['evidence']} {symptom['meaning']}" for symptom in report["symptoms"]]
    return report["cause"], example["says"] in "\n".join([*lines, report["advice"]])


@pytest.mark.parametrize("name", [row["name"] for rows in RULES.values() for row in rows])
def test_a_case_fails_without_the_rule(tmp_path, name):
    example = EXAMPLES[name]
    expected = example.get("cause", "unknown"), True
    assert answer(example) == expected

    others = {key: [row for row in rows if row["name"] != name] for key, rows in RULES.items()}
    assert answer(example, with_tables(tmp_path, rules=others)) != expected


def test_the_tables_name_only_what_they_define():
    causes = {cause["name"] for cause in CAUSES["causes"]}
    shared = {fix["name"] for fix in CAUSES["fixes"]}
    for row in RULES["rules"] + RULES["proofs"] + CAUSES["causes"]:
        assert set(row.get("causes", "").split()) <= causes, row["name"]
        assert {fix["use"] for fix in row.get("fix", []) if "use" in fix} <= shared, row["name"]
        assert re.fullmatch(r"(https://github\.com/\S+/(issues|pull)/\d+)?", row.get("source", ""))
    assert len(EXAMPLES) == len(RULES["rules"] + RULES["proofs"])

    manual = (ROOT / "docs/users/doctor.md").read_text()
    assert [cause for cause in causes if f"`{cause}`" not in manual] == []


def test_a_new_rule_and_cause_need_no_program(tmp_path):
    rule = {"name": "new", "pattern": r"flux (?<amount>\d+)", "causes": "too-much-flux"}
    rule |= {"when": {"torch": ">=2.9"}, "project": "demo", "meaning": "{amount} is too much"}
    fix = {"say": "Lower it.", "run": ["export FLUX={amount}", "{pip} {project}"]}
    cause = {"name": "too-much-flux", "check": "there is", "fix": [fix]}
    env = with_tables(
        tmp_path,
        rules={**RULES, "rules": [rule, *RULES["rules"]]},
        causes={"causes": [*CAUSES["causes"], cause]},
    )
    report = diagnose("torch 2.9.1\nflux 88", env=env)
    assert (report["cause"], report["project"]) == ("too-much-flux", "demo")
    assert commands_of(report) == ["export FLUX=88", "python -m pip install demo"]
    assert diagnose("torch 2.8.0\nflux 88", env=env)["cause"] == "unknown"


@pytest.mark.parametrize("folder", ["a b", "a;b", "a&b", "$(b)", "`b`", "%b%", "a'b", "a!b", "é"])
def test_text_from_a_paste_stays_text(folder):
    error = "No module named 'torchvision.transforms.functional_tensor'"
    path = f"/srv/{folder}/degradations.py"
    edits = [c for c in commands_of(diagnose(f'File "{path}"\n{error}')) if c.startswith("sed")]
    assert (
        edits == []
        if re.search("[$!]", folder)
        else edits[0].endswith(('.py"', "/b/degradations.py"))
    )
    for edit in edits:
        words = shlex.shlex(edit, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        assert list(words)[3:] == [path.replace("`", "")]

    site = rf'File "C:\{folder}\Lib\site-packages\a.py"'
    (command, *_) = commands_of(diagnose(f"{site}\n_ARRAY_API not found"))
    assert re.fullmatch(r'(python|[\w:\\.]+|"[^"$`%!]+") -m pip install "numpy<2"', command)


def test_a_name_from_a_traceback_is_never_installed_from_an_index():
    text = "/e/site-packages/my_ops/_C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"
    report = diagnose(text)
    assert report["project"] == "my-ops"
    assert not [command for command in commands_of(report) if re.search("my.ops", command)]


def test_each_shell_gets_its_own_syntax():
    error = r'File "C:\My Env\Lib\site-packages\a.py"' + "\nnvcc: out\nfatal error C1060"
    assert 'set "MAX_JOBS=1"' in commands_of(diagnose(error))
    powershell = commands_of(diagnose(f"PS C:\\src> pip install .\n{error}"))
    assert powershell[0] == '$env:MAX_JOBS = "1"'
    assert (
        powershell[-1] == r'& "C:\My Env\Scripts\python.exe" -m pip install --no-build-isolation .'
    )


def test_a_rebuild_cannot_download_the_same_wheel():
    (rebuild,) = [f for f in diagnose(SETDEVICE)["fixes"] if "from source" in f["text"]]
    switch, install = rebuild["commands"]
    assert switch == "export FLASH_ATTENTION_FORCE_BUILD=TRUE"
    assert install.endswith("--no-cache-dir --no-binary flash-attn flash-attn")


def test_the_advice_names_a_public_wheel_or_the_torch_that_has_one(tmp_path):
    with mirror_of_sources() as mirror:
        names = dao_names("flash_attn", "2.8.3", ["2.7", "2.8"])
        mirror.release("Dao-AILab/flash-attention", "v2.8.3", names)
        for third_party in ("mjun0812/flash-attention-prebuild-wheels", "kingbri1/flash-attention"):
            mirror.release(third_party, "v1", {})
        env, stack = mirror.environment(tmp_path), ["--python", "3.12", "--torch"]
        fits = diagnose(SETDEVICE, *stack, "2.8.0+cu128", env=env)["fixes"][0]
        lacks = diagnose(SETDEVICE, *stack, "2.9.1+cu128", env=env)["fixes"][0]
        assert mirror.downloads() == []

    assert "flash_attn-2.8.3+cu12torch2.8cxx11abiTRUE-cp312-cp312-linux_x86_64.whl" in fits["text"]
    assert fits["commands"] == ["wheelyard install flash-attn --env python"]
    assert "torch==2.8.0 torchvision==0.23.0" in lacks["commands"][0]
    assert lacks["commands"][1:] == fits["commands"]
