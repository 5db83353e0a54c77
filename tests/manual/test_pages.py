"""What the manual shows is what the programs take. The README's commands run in tests/e2e."""

import re
import shlex
import shutil

import pytest
import yaml
from support.manual import PAGES, blocks, commands, help_of, options_of
from support.programs import ROOT, wheelyard
from support.settings import KINDS, loader_complaint, schema, schema_complaints

# What an example may leave out, when it shows only some sections.
REST_OF_A_MATRIX = {"name": "name: fused-ops\n", "source": "source: {path: .}\n"}
# Planning such a matrix would ask an index or a repository.
LEFT_OPEN = r"""(?m)^ *(ref: .*[*?[]|(torch|cuda|python): \[?["']?([<>]|all|newest))"""
CALL = re.compile(
    r"(?:^|[`|&;]|=\S*|sudo -u \S+) *(?:\S*/)?(wheelyard(?:-worker)?) +([^\n`|&;#]*)", re.M
)


def yaml_examples():
    for page in PAGES:
        for line, text in blocks(page, "yaml"):
            yield pytest.param(text, id=f"{page.name}:{line}")
    for file in [*sorted(ROOT.glob("matrices/*.yaml")), *sorted(ROOT.glob("workers/*.yaml"))]:
        text = file.read_text()
        yield pytest.param(text, id=file.name)
        if file.parent.name == "workers":
            shown = re.sub(r"^# (?=[a-z_]+:( |$)|  )", "", text, flags=re.M)
            yield pytest.param(shown, id=f"{file.name}, with its comments")


def calls_in(text):
    """The words of each call of a program, up to the end of its command."""
    return [[program, *shlex.split(rest)] for program, rest in CALL.findall(text)]


def assert_is_known(call):
    program, *words = call
    command = words[:1] if program == "wheelyard" else []
    assert set(command) <= {*commands(), "COMMAND"}, call
    if "COMMAND" not in command:
        options = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert options <= options_of(program, *command), call


@pytest.mark.parametrize("text", list(yaml_examples()))
def test_a_yaml_example_suits_its_loader_and_its_schema(tmp_path, text):
    document = yaml.safe_load(text)
    if isinstance(document, list):
        text, document = f"targets:\n{text}", {"targets": document}
    if "jobs" in document:
        steps = [step for job in document["jobs"].values() for step in job["steps"]]
        calls = [call for step in steps for call in calls_in(step.get("run", ""))]
        assert calls
        for call in calls:
            assert_is_known(call)
        return

    kind = max(KINDS, key=lambda kind: len(document.keys() & schema(kind)["properties"].keys()))
    if kind == "matrix":
        text += "".join(line for key, line in REST_OF_A_MATRIX.items() if key not in document)
    (tmp_path / "example.yaml").write_text(text)
    shutil.copy(ROOT / "matrices/defaults.yaml", tmp_path)
    is_open = kind == "matrix" and bool(re.search(LEFT_OPEN, text))
    assert loader_complaint(kind, tmp_path / "example.yaml", plan=not is_open) is None
    assert schema_complaints(kind, text) == []


def test_the_pages_name_only_commands_and_options_that_exist():
    calls = []
    for page in PAGES:
        calls += calls_in("\n".join(re.findall(r"`wheelyard[^`\n]*`", page.read_text())))
        for language in ("sh", "bat"):
            calls += [call for _, text in blocks(page, language) for call in calls_in(text)]
    assert len(calls) > 50
    for call in calls:
        assert_is_known(call)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    assert page.name == "README.md" or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_command_has_an_example_and_a_place_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    for program, *command in [["wheelyard-worker"], *(["wheelyard", name] for name in commands())]:
        calls = calls_in(help_of(program, *command).partition("\nExample:\n")[2])
        assert calls, command
        for call in calls:
            assert call[: 1 + len(command)] == [program, *command]
            assert_is_known(call)
        assert re.search(rf"(`|wheelyard ){(command or [program])[0]}\b", manual), command


def test_help_may_be_asked_for_as_a_command():
    assert wheelyard("help", "build").stdout == help_of("wheelyard", "build")
    assert wheelyard("help").stdout == help_of("wheelyard")


def test_every_folder_of_tests_is_a_suite_that_is_described():
    suites = (ROOT / "tests/suites.txt").read_text().split()
    assert {file.parent for file in ROOT.glob("tests/**/test_*.py")} == {
        ROOT / "tests" / suite for suite in suites
    }
    assert all(f"| `{suite}` |" in (ROOT / "CONTRIBUTING.md").read_text() for suite in suites)
