import pytest
from support.manual import PAGES, blocks
from support.programs import CACHE, ROOT, run

ACTIONLINT = CACHE / "actionlint/bin/actionlint"


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob(".github/workflows/*")))
def test_actionlint_takes_it(name):
    if not ACTIONLINT.exists():
        pytest.skip("needs actionlint; install micromamba, and run scripts/setup --tests")
    assert run(ACTIONLINT, f".github/workflows/{name}", cwd=ROOT).stdout == ""


def test_actionlint_takes_those_of_the_manual():
    if not ACTIONLINT.exists():
        pytest.skip("needs actionlint; install micromamba, and run scripts/setup --tests")
    workflows = [text for page in PAGES for _, text in blocks(page, "yaml") if "\njobs:" in text]
    assert len(workflows) >= 3
    for text in workflows:
        assert run(ACTIONLINT, "-", input=text).stdout == ""
