"""`doctor` on pasted text: the cases as they were reported, and as they get mangled on the way."""

import html
import json
import re
import textwrap
import tomllib
from pathlib import Path

import pytest
from support.programs import wheelyard, wheelyard_json

HERE = Path(__file__).parent
CASES = sorted(path.parent.name for path in HERE.glob("cases/*/input.txt"))
REPORTS = sorted(
    f"{name}/{path.name}"
    for name in ("blind", "gathered", "searched")
    for path in (HERE / name).iterdir()
)
# Their pastes decide the cause, but `doctor` leaves it open.
MISSED = {
    "blind/causal-conv1d-mamba-467",
    "blind/exllamav2-exui-37",
    "blind/torch-codejudge-2",
    "blind/vllm-42338",
    "searched/nunchaku-483",
    "searched/pytorch-123159",
    "searched/pytorch3d-932",
    "searched/tiny-cuda-nn-74",
}
NOISE = (HERE / "noise.txt").read_text()
KINDS = tomllib.loads((HERE / "kinds.toml").read_text(encoding="utf-8"))
LIMIT = 10 << 20


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def prefixed(prefix):
    return each_line(lambda line: prefix + line)


def in_terminal(width):
    """Broken at the last column, even inside a word."""
    return each_line(
        lambda line: "\n".join(line[at : at + width] for at in range(0, len(line), width))
    )


def in_mail(width):
    """Broken between words."""
    return each_line(
        lambda line: textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
    )


VARIANTS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "tabs": lambda text: re.sub(" {2,}", "\t", text),
    "accented-paths": lambda text: re.sub(
        r"[/\\](home|Users|envs)[/\\]+", r"\g<0>voilà Åsa é", text
    ),
    "windows-1252": lambda text: text.encode("cp1252", errors="replace"),
    "no-break-spaces": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    "html": lambda text: html.escape(text).replace("\n", "<br>"),
    "fenced": lambda text: f"Hello, I get this:\n\n```text\n{text}\n```\nAny idea?\n",
    "indented": prefixed("    "),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "quoted": prefixed("> > "),
    "rank": prefixed("[rank3]: "),
    "vllm": prefixed("(Worker_TP1 pid=812) ERROR 03-14 09:26:53 [executor.py:597] "),
    "actions": prefixed("2026-03-14T09:26:53.5897932Z "),
    "logging": prefixed("2026-03-14 09:26:53,589 - ERROR - "),
    "docker-build": prefixed("#14 27.18 "),
    "docker-compose": prefixed("trainer-1  | "),
    "journal": prefixed("Mar 14 09:26:53 node7 app[812]: "),
    "colours": each_line(lambda line: "\x1b[1;31m" + line.replace(":", "\x1b[0m:") + "\x1b[0m"),
    "colours-without-escapes": each_line(lambda line: f"[0;31m{line}[0m"),
    "terminal-80": in_terminal(80),
    "terminal-120": in_terminal(120),
    "terminal-then-quoted": lambda text: prefixed("> ")(in_terminal(78)(text)),
    "mail-100": in_mail(100),
    "twice": lambda text: f"{text}\n{text}",
    "in-a-long-log": lambda text: "step 1: loss 0.5\n" * 5000 + text + "\ndone\n" * 5000,
}


def diagnose(folder, text, *options):
    path = folder / "collé ici.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    done = wheelyard("doctor", path, "--json", *options, status=None)
    report = json.loads(done.stdout)
    assert done.returncode == (report["cause"] == "unknown")
    assert report["advice"]
    return report


def read_case(name):
    folder = HERE / "cases" / name
    return (folder / "input.txt").read_text("utf-8"), json.loads(
        (folder / "expected.json").read_text()
    )


# Each case meets every fifth variant, so each variant meets a fifth of the cases.
PAIRS = [
    (name, variant)
    for row, name in enumerate(CASES)
    for column, variant in enumerate(VARIANTS)
    if variant == "plain" or (row + column) % 5 == 0
]


@pytest.mark.parametrize(("name", "variant"), PAIRS)
def test_case(tmp_path, name, variant):
    text, expected = read_case(name)
    report = diagnose(tmp_path, VARIANTS[variant](text))

    assert report["stack"] == expected["stack"]
    if expected["decidable"]:
        assert report["cause"] == expected["cause"]
    else:
        assert report["cause"] in ("unknown", expected["cause"])
        assert set(expected["candidates"]) <= set(report["candidates"])


@pytest.mark.parametrize("name", REPORTS)
def test_report(tmp_path, name):
    """Its cause is found, and the harmless errors of a real log never make it another."""
    text, expected = read_case(f"../{name}")
    report = diagnose(tmp_path, text)
    if name in MISSED:
        assert report["cause"] == "unknown"
        return
    if expected["decidable"] or report["cause"] != "unknown":
        assert report["cause"] == expected["cause"]
    else:
        assert expected["cause"] in ["unknown", *report["candidates"]]

    noisy = diagnose(tmp_path, f"{NOISE}\n{text}\n{NOISE}")["cause"]
    is_an_error = report["symptoms"][0]["severity"] in ("error", "consequence")
    assert noisy in (report["cause"], report["cause"] if is_an_error else "unknown")


@pytest.mark.parametrize("variant", ["plain", "vllm"])
@pytest.mark.parametrize("name", KINDS)
def test_kind(tmp_path, name, variant):
    kind = KINDS[name]
    report = diagnose(tmp_path, VARIANTS[variant](kind["text"]))

    assert report["stack"] == kind["stack"]
    assert report["cause"] == kind.get("cause", "unknown")
    assert set(kind.get("among", [])) <= set(report["candidates"])
    if "project" in kind:
        assert report["project"] == kind["project"]


@pytest.mark.parametrize("width", range(20, 150, 7))
def test_a_symbol_is_joined_wherever_it_was_broken(tmp_path, width):
    text, _ = read_case("flash-attn-ngc")
    symbol = text.split()[-1]
    pieces = "\n".join(textwrap.wrap(symbol, width))
    report = diagnose(tmp_path, text.replace(symbol, pieces) + "\nfails\n")
    assert report["symptoms"][0]["history"]["symbol"] == symbol


def test_a_terminal_s_lines_are_joined_under_wider_prose(tmp_path):
    text, expected = read_case("flash-attn-glibc")
    report = diagnose(tmp_path, "It fails. " * 30 + "\n" + in_terminal(80)(text))
    assert (report["cause"], report["stack"]) == (expected["cause"], expected["stack"])


def test_the_atlas_tells_what_a_symbol_became():
    paste = HERE / "cases/flash-attn-setdevice/input.txt"
    history = wheelyard_json("doctor", paste)["symptoms"][0]["history"]
    assert "2.2.2+cu121-linux" in history["exported_by"]
    assert history["compared_with"] == "2.3.0+cu121-linux"
    assert history["became"] == ["c10::cuda::SetDevice(signed char)"]

    shown = wheelyard("doctor", paste).stdout
    assert "to 2.2.2 exports it" in shown
    assert "has c10::cuda::SetDevice(signed char)" in shown


def test_flags_decide_what_the_text_does_not(tmp_path):
    text, _ = read_case("pyg-libc10-cuda")
    assert diagnose(tmp_path, text, "--cuda", "cpu")["cause"] == "cpu-torch-cuda-wheel"
    assert diagnose(tmp_path, text, "--cuda", "rocm6.2")["cause"] == "rocm-torch-cuda-wheel"


def test_standard_input_says_nothing_about_this_machine():
    text, _ = read_case("build-oom-nvdiffrast")
    report = wheelyard_json("doctor", input=text)
    assert (report["cause"], report["stack"]) == ("build-out-of-memory", {})


def test_a_conflict_is_noted(tmp_path):
    text, _ = read_case("directml-dispatch-key")
    (note,) = diagnose(tmp_path, text)["notes"]
    assert "cpu" in note and "rocm5.2" in note


def test_the_limit_is_ten_mebibytes(tmp_path):
    text, expected = read_case("flash-attn-glibc")
    largest = text.rjust(LIMIT, "\n")
    assert diagnose(tmp_path, largest)["cause"] == expected["cause"]

    for command in (["doctor"], ["check", "any.whl", "--from", "-"]):
        refusal = wheelyard(*command, input=largest + "\n", status=2)
        assert "larger than the limit of 10 MiB" in refusal.stderr


def test_from_refuses_a_text_with_no_stack():
    refusal = wheelyard("check", "any.whl", "--from", "-", input="It does not work.", status=2)
    assert "names no torch" in refusal.stderr
