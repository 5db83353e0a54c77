"""The index of the user's own pip or uv stands for PyPI."""

import pytest
from support.public_wheels import wheel, which

NAME = "demo-1.0-cp312-cp312-manylinux_2_28_x86_64.whl"
SETTINGS = {
    "uv.toml": '[[index]]\nurl = "{url}/no"\n[[index]]\nurl = "{url}"\ndefault = true\n',
    "pyproject.toml": '[tool.uv]\nindex-url = "{url}"\n',
    "config/uv/uv.toml": '\ufeff[pip]\r\nindex-url = "{url}"\r\n',
    "config/pip/pip.conf": "[download]\nindex-url = {url}/no\n[global]\nextra-index-url =\n"
    "    {url}/no\n\n; index-url = {url}/no\nindex-url: {url}\n",
    ".pip/pip.conf": "[global]\r\nindex-url={url}/no\r\n[install]\r\nindex_url={url}\r\n",
}


@pytest.mark.parametrize("file", SETTINGS)
def test_a_settings_file_names_the_index(mirror, tmp_path, monkeypatch, file):
    mirror.pages["corp.example/simple/demo/"] = "text/html", f'<a href="../../{NAME}">x</a>'
    mirror.files[f"corp.example/{NAME}"] = wheel(NAME)[NAME]
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(SETTINGS[file].format(url=f"{mirror.url}/corp.example/simple"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("UV_NO_CONFIG" if file.endswith(".toml") else "PIP_CONFIG_FILE")
    assert which("demo")["match"]["wheel"] == NAME
    assert all("corp.example" in request["path"] for request in mirror.requests)
