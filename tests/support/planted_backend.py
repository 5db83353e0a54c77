"""A build backend that notes its environment, prints it, and fails with it if FAIL is set."""

import json
import os
import pathlib
import zipfile


def build_wheel(folder, config_settings=None, metadata_directory=None):
    settings = json.loads(pathlib.Path("settings.json").read_text())
    name, info = settings["name"], settings["name"] + "-1.0.dist-info"
    with open(settings["notes"], "a") as notes:
        print(dict(os.environ), file=notes)
    print(*(f"{name}={value}" for name, value in os.environ.items()), sep="\n")
    if os.environ.get("FAIL"):
        raise RuntimeError("refused: " + " ".join(map(os.environ.get, os.environ["FAIL"].split())))

    filename = f"{name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, filename), "w") as wheel:
        for path, text in settings["members"].items():
            wheel.writestr(path, text)
        assert f"{info}/RECORD" in wheel.namelist()
    return filename
