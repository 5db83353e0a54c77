"""Signed statements and SBOMs, as programs other than wheelyard read them."""

import base64
import json
import zipfile

import pytest

from support.programs import CACHE, run
from support.servers import need

SUFFIX = ".sigstore.json"
EMPTY_ROOT = {"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}
NO_NETWORK = ["unshare", "--map-root-user", "--net"]


def statement_of(bundle):
    return json.loads(base64.b64decode(json.loads(bundle)["dsseEnvelope"]["payload"]))


def with_statement(bundle, statement):
    """The bundle with another statement, and the signature that it had."""
    changed = json.loads(bundle)
    changed["dsseEnvelope"]["payload"] = base64.b64encode(json.dumps(statement).encode()).decode()
    return json.dumps(changed)


def cosign_accepts(wheel, bundle, key, scratch):
    """It runs in a network namespace with no interface, so it can reach no host."""
    program = need(CACHE / "cosign/bin/cosign")
    if run(*NO_NETWORK, "true", status=None).returncode:
        pytest.skip("cosign runs only in a network namespace, and this user cannot make one")
    root = scratch / "trusted-root.json"
    root.write_text(json.dumps(EMPTY_ROOT))
    argv = [program, "verify-blob-attestation", "--key", key, "--bundle", bundle]
    argv += ["--trusted-root", root, "--insecure-ignore-tlog", "--type", "slsaprovenance1", wheel]
    done = run(*NO_NETWORK, *argv, status=None, env={"HOME": str(scratch), "PATH": "/usr/bin:/bin"})
    print(done.stderr)
    assert (done.returncode == 0) == ("Verified OK" in done.stderr)
    return done.returncode == 0


def sbom_text(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (n for n in archive.namelist() if n.endswith("/sboms/wheelyard.cdx.json"))
        assert name.split("/")[0].endswith(".dist-info") and name.count("/") == 2
        return archive.read(name).decode()


def libraries_in(wheel):
    """Each library's linkage and name, to the binaries that hold it."""
    return {
        (each["properties"][0]["value"], each["name"]): [
            place["location"] for place in each["evidence"]["occurrences"]
        ]
        for each in json.loads(sbom_text(wheel))["components"]
    }
