"""What the configuration may say of a target. None of these reaches a server."""

import pytest
from support.programs import wheelyard, wheelyard_json

HERE = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        ("{folder: a}", 'the key "name" is missing'),
        ("{name: a}", 'say where "a" is'),
        ("{name: 'a b', folder: a}", "a name is up to 64 letters"),
        ("{name: a, foldre: a}", 'did you mean "folder"'),
        (f"{{name: a, folder: a, devpi: '{HERE}'}}", 'a folder target has no "devpi"'),
        ("{name: a, folder: a, region: eu}", 'a folder target has no "region"'),
        (f"{{name: a, s3: '{HERE}', user: me}}", 'needs "secret"'),
        ("{name: a, s3: 's3://bucket', user: me, secret: x}", "starts with http://"),
        (f"{{name: a, s3: '{HERE}', user: me, secret: x, prefix: a/../b}}", "a prefix is"),
        ("{name: a, devpi: 'http://me:hunter2@127.0.0.1:9/'}", 'as "user" and "secret"'),
        (f"{{name: a, github: wheels, api: '{HERE}', secret: x}}", "OWNER/NAME"),
        (f"{{name: a, github: a/b, api: '{HERE}', secret: x, tag: '{{os}}'}}", "a tag is"),
        ("{name: a, folder: a}, {name: a, folder: b}", 'two targets are named "a"'),
        ("{name: a, folder: a}, {name: b, folder: ./a}", "each other's pages"),
        ("{name: a, folder: a, wheels_at: b}", "must name a github target"),
        ("{name: a, folder: a, wheels_at: b}, {name: b, folder: b}", 'one with a "url"'),
        (", ".join(f"{{name: t{n}, folder: f{n}}}" for n in range(65)), "limit of 64"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_named_with_its_line(tmp_path, targets, words):
    config = tmp_path / "farm.yaml"
    config.write_text(f"# settings\ntargets: [{targets}]\n")
    message = wheelyard("publish", "--config", config, status=2).stderr
    assert message.startswith(f"{config}:2:") and words in message and "hunter2" not in message


@pytest.mark.parametrize(
    ("secret", "words"),
    [
        ("env:NO_SUCH_VARIABLE", "NO_SUCH_VARIABLE, which is not set"),
        ("file:absent", "absent"),
        ('"one\\ntwo"', "must be one line"),
    ],
)
def test_a_secret_that_cannot_be_read_is_the_targets_problem(tmp_path, secret, words):
    config = tmp_path / "farm.yaml"
    config.write_text(f"targets:\n- name: a\n  devpi: {HERE}\n  attempts: 1\n  secret: {secret}\n")
    (report,) = wheelyard_json("publish", "--config", config, status=1)["targets"]
    assert report["state"] == "failed" and words in report["problem"]


def test_publish_says_when_there_is_nothing_to_publish_to(tmp_path):
    assert 'names no "targets"' in wheelyard("publish", status=2).stderr
    assert wheelyard_json("targets") == {"targets": []}
    config = tmp_path / "farm.yaml"
    config.write_text("targets: [{name: site, folder: site}]")
    assert 'did you mean "site"' in wheelyard("publish", "sit", "--config", config, status=2).stderr
