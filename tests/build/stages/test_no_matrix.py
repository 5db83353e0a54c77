"""`build` with a source in place of a matrix, with real torch."""

import json
import re
import shutil
import zipfile

from support.farm import commit_all
from support.programs import TORCH, wheelyard


def test_a_git_url_is_built_and_its_matrix_can_be_kept_and_mended(yard):
    project = yard.folder / "project"
    (project / "lazy").mkdir(parents=True)
    (project / "setup.py").write_text(
        'from setuptools import setup\nsetup(name="lazy", version="1.0", packages=["lazy"])\n'
    )
    (project / "lazy/kernel.cu").write_text("")
    # The first import can be read from the source, and the second cannot.
    (project / "lazy/__init__.py").write_text('import six\n__import__("yaml")\n')
    commit_all(project)

    flags = ("--torch", TORCH, "--python", "3.12", "--state", yard.state, "--json")
    done = wheelyard("build", project.as_uri(), *flags, status=1)
    assert "compiles its kernels when they are first used" in done.stderr
    [cell] = json.loads(done.stdout)["cells"]
    assert (cell["id"], cell["stage"]) == (f"torch{TORCH}-cu130-py3.12-linux", "smoke")
    line = cell["reason"].partition("Add this to the matrix: ")[2]
    assert line == 'metadata: {requires: {add: ["six","PyYAML"]}}'

    shutil.move(re.search(r"cp -i (\S+) matrix.yaml", done.stderr)[1], yard.matrix)
    yard.matrix.write_text(re.sub(r"metadata:\n(  .*\n)+", line + "\n", yard.matrix.read_text()))
    [cell] = yard.build()
    assert cell["state"] == "published" and not yard.passed("build")
    with zipfile.ZipFile(yard.path_of(cell)) as wheel:
        [name] = [name for name in wheel.namelist() if name.endswith("/METADATA")]
        assert b"Requires-Dist: PyYAML" in wheel.read(name)
