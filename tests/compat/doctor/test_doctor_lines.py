"""The line for an installer in doctor's advice, run as it is printed."""

from support.installers import PYTORCH, User, stand_in_indexes
from support.programs import TORCH, wheelyard_json


def test_the_line_for_another_cuda_replaces_the_installed_torch(tmp_path):
    error = "The NVIDIA driver on your system is too old (found version 12060)."
    with stand_in_indexes(tmp_path) as indexes:
        user = User(tmp_path, indexes)
        user.run("pip install torch")
        assert user.value("torch", "__version__") == f"{TORCH}+cu130"

        flags = ["--env", user.python, "--torch", f"{TORCH}+cu130"]
        (line,) = wheelyard_json("doctor", "-", *flags, input=error)["fixes"][0]["commands"]
        user.run(line.replace(PYTORCH, f"{indexes}/whl"))
    assert user.value("torch", "__version__") == f"{TORCH}+cu126"
