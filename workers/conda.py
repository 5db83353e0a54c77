"""Installs packages from conda-forge with py-rattler: conda.py install QUESTION ANSWER.

rattler reads pixi's settings by itself. Those of conda and mamba are read here.
"""

from __future__ import annotations

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from rattler import (
    Channel,
    ChannelConfig,
    Client,
    Config,
    Gateway,
    VirtualPackage,
    VirtualPackageOverrides,
    install,
    solve,
)
from ruamel.yaml import YAML, YAMLError

CHANNEL = "conda-forge"
REQUEST_TIMEOUT_S = 3600
SETTINGS_FOLDERS = [
    "/etc/conda",
    "/var/lib/conda",
    "$CONDA_ROOT",
    "$MAMBA_ROOT_PREFIX",
    "$XDG_CONFIG_HOME/conda",
    "~/.config/conda",
    "~/.conda",
]
SETTINGS_NAMES = [".condarc", "condarc", "condarc.d/*.y*ml", ".mambarc"]
SETTINGS_FILES = ["~/.condarc", "~/.mambarc", "$CONDA_PREFIX/.condarc", "$CONDARC", "$MAMBARC"]


def expand(text: str) -> str:
    return os.path.expanduser(os.path.expandvars(text))


def read_settings() -> dict[str, Any]:
    """A later file overrides an earlier one, and a variable overrides them all."""
    paths = [
        path
        for folder in SETTINGS_FOLDERS
        for name in SETTINGS_NAMES
        for path in sorted(Path(expand(folder)).glob(name))
    ]
    settings: dict[str, Any] = {}
    for path in filter(os.path.isfile, [*paths, *map(Path, map(expand, SETTINGS_FILES))]):
        try:
            settings.update(YAML(typ="safe").load(path) or {})
        except (YAMLError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a YAML map of conda's settings; mend it") from error
    for key in ("channel_alias", "ssl_verify"):
        for program in ("CONDA", "MAMBA"):
            settings[key] = os.environ.get(f"{program}_{key.upper()}") or settings.get(key)
    return {key: value for key, value in settings.items() if value is not None}


def find_channel(settings: dict[str, Any]) -> Channel:
    places = [
        *settings.get("mirrored_channels", {}).get(CHANNEL, []),
        *settings.get("custom_multichannels", {}).get(CHANNEL, []),
        *(url for url in settings.get("channels", []) if url.rstrip("/").endswith(f"/{CHANNEL}")),
    ]
    if places:
        return Channel(expand(places[0]))
    parent = settings.get("custom_channels", {}).get(CHANNEL) or settings.get("channel_alias")
    return Channel(CHANNEL, ChannelConfig(expand(parent).rstrip("/") + "/") if parent else None)


def configure_network(settings: dict[str, Any]) -> Config:
    config = Config.load_from_default_locations("pixi")
    for scheme, proxy in settings.get("proxy_servers", {}).items():
        if scheme in ("http", "https"):
            config.set(f"proxy-config.{scheme}", expand(proxy))

    verify = expand(str(settings.get("ssl_verify", True)))
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    authorities = verify if os.path.exists(verify) else bundle
    if verify.lower() in ("false", "no", "off", "0", "<false>"):
        config.set("tls-no-verify", "true")
    elif authorities:
        os.environ["SSL_CERT_DIR" if os.path.isdir(authorities) else "SSL_CERT_FILE"] = authorities
    return config


async def fetch(question: dict[str, Any]) -> list[str]:
    settings, cache = read_settings(), Path(question["cache"])
    config = configure_network(settings)
    client = Client.from_config(config, timeout=REQUEST_TIMEOUT_S)
    gateway = Gateway.from_config(config, cache / "repodata", client)
    # What is fetched must not depend on the worker's GPU.
    system = [
        each.into_generic() for each in VirtualPackage.detect(VirtualPackageOverrides.from_env())
    ]
    system = [each for each in system if not each.name.normalized.startswith("__cuda")]
    records = await solve(
        [find_channel(settings)],
        question["specs"],
        gateway,
        virtual_packages=system,
        constraints=question.get("constraints"),
    )
    await install(
        records,
        question["prefix"],
        cache / "packages",
        execute_link_scripts=False,
        show_progress=False,
        client=client,
    )
    return sorted(f"{record.name.normalized} {record.version}" for record in records)


def main(question_path: str, answer_path: str) -> None:
    question = json.loads(Path(question_path).read_bytes())
    fetched = asyncio.run(fetch(question))
    print("fetched", ", ".join(fetched))
    Path(answer_path).write_text("{}")
    # rattler's threads can outlive the interpreter, and then crash it on its way out.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[2:])
