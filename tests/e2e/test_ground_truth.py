"""A few pairs of tests/bench/ground_truth.py: `check` against what the loader really does."""

import pytest
from support.ground_truth.loading import Extension, faults_of_profile, load_all
from support.programs import NEWER_TORCH, TORCH, make_environment, wheelyard_json
from support.wheels import unpack

PYTHON = "3.12"
VISION = "torchvision/_C*.so torchvision/image*.so"
AUDIO = "torchaudio/lib/libtorchaudio.*so torchaudio/lib/_torchaudio.*so"
EXTENSIONS = [
    Extension("torchaudio==2.9.1", AUDIO),
    Extension("torchvision==0.27.1", VISION),
    Extension("torchvision==0.28.0", VISION),
    Extension("torchvision==0.29.1", VISION),
    Extension("torchaudio==2.11.0", AUDIO),
]


@pytest.mark.parametrize("torch", [TORCH, NEWER_TORCH])
def test_verdicts_agree_with_the_loader(torch, tmp_path):
    python = make_environment(tmp_path / "env", PYTHON, f"torch=={torch}")
    unpacked = {e: unpack(e.wheel(PYTHON), tmp_path / e.requirement) for e in EXTENSIONS}
    mapped, outcomes = load_all(python, unpacked)
    assert faults_of_profile(torch, mapped) == []
    assert {o.kind for o in outcomes.values()} == {"loads", "undefined symbol", "missing library"}

    for extension, outcome in outcomes.items():
        for stack in ["--torch", torch, "--python", PYTHON], ["--env", python]:
            verdict = wheelyard_json("check", extension.wheel(PYTHON), *stack, status=None)
            assert outcome.agrees_with(verdict), (extension, outcome, verdict)
            assert outcome.kind == "loads" or outcome.is_named_in(verdict), (extension, outcome)
