"""Fixtures that change the machine or fill it, which tests/conftest.py gives to every suite."""

import os
import uuid

import pytest

from support.programs import TORCH, make_environment, run


def require_root(what):
    if os.geteuid() != 0:
        pytest.skip(f"{what} needs root")


@pytest.fixture
def namespace():
    """The words that run a command in a network of its own, where 192.0.2.1 is not loopback."""
    require_root("a network namespace")
    name = f"wheelyard-{uuid.uuid4().hex[:8]}"
    run("ip", "netns", "add", name)
    try:
        run("ip", "-n", name, "link", "set", "lo", "up")
        run("ip", "-n", name, "address", "add", "192.0.2.1/32", "dev", "lo")
        yield ["nsenter", f"--net=/run/netns/{name}"]
    finally:
        run("ip", "netns", "delete", name)


@pytest.fixture
def small_disk(tmp_path):
    """Mounts a disk in memory, or changes its size."""
    require_root("a disk that can fill")
    folder = tmp_path / "disk"
    folder.mkdir()

    def mount(size):
        options = f"size={size}" + (",remount" if folder.is_mount() else "")
        run("mount", "-t", "tmpfs", "-o", options, "tmpfs", folder)
        return folder

    yield mount
    run("umount", "--lazy", folder, status=None)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A worker's options for an installed torch and toolkit, with which it needs no network."""
    python, toolkit = toolkit_environment(tmp_path_factory.mktemp("installed"), "3.12")
    return ["--python", python, "--toolkit", toolkit]


def toolkit_environment(folder, python):
    parts = [f"nvidia-{part}==13.0.*" for part in ("nvvm", "cuda-nvcc", "cuda-crt", "cuda-cccl")]
    python = make_environment(folder, python, f"torch=={TORCH}", "setuptools", "ninja", *parts)
    toolkit = folder / "lib/python3.12/site-packages/nvidia/cu13"
    (toolkit / "lib/libcudart.so").symlink_to("libcudart.so.13")
    return python, toolkit
