"""Data bundles, written from the description of their format and not by the program."""

import hashlib
import json
import time

SAVED_NAME = "data-1.bundle"


def version_in(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))


def bundle_bytes(files, version=None, format=1, **proofs):
    """By default it is newer than any program's built-in data."""
    rows = [
        {"name": name, "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for name, data in files.items()
    ]
    contents = json.dumps({"version": version or version_in(86400), "files": rows})
    header = f"wheelyard-data {format}\n{contents}\n".encode()
    third = json.dumps({"sha256": hashlib.sha256(header).hexdigest(), **proofs})
    return header + third.encode() + b"\n" + b"".join(files.values())


def save_bundle(cache, files, version=None):
    """Puts a bundle where `update` would, untried. The files that it lacks stay built-in."""
    cache.mkdir(parents=True, exist_ok=True)
    (cache / SAVED_NAME).write_bytes(bundle_bytes(files, version))
