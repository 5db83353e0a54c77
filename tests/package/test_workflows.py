import pytest
from support.programs import CACHE, ROOT, run

ACTIONLINT = CACHE / "actionlint/bin/actionlint"


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob(".github/workflows/*")))
def test_actionlint_takes_it(name):
    if not ACTIONLINT.exists():
        pytest.skip("needs actionlint; install micromamba, and run scripts/setup --tests")
    assert run(ACTIONLINT, f".github/workflows/{name}", cwd=ROOT).stdout == ""
