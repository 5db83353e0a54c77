"""The farm that these tests publish from, and the ways in which users look at its targets."""

import hashlib
import html
import json
import os
import re
import sys
import tempfile
import urllib.parse
from pathlib import Path

from support.farm import StateFolder, wait_for
from support.programs import NEWER_TORCH, TORCH, UV, find_python, run
from support.servers import fetch

CHANNEL, NEWER_CHANNEL = f"cu130/torch{TORCH}", f"cu130/torch{NEWER_TORCH}"
LABEL = f"cu130.torch{TORCH}"
INSTALLERS = ("pip", "uv")

# Besides these, which are published, the farm's release 1 holds the compiled specimen.
OLD = f"demo-1.0+{LABEL}-py3-none-linux_x86_64.whl"
NEW = f"demo-1.1+{LABEL}-cp312-none-linux_x86_64.whl"
TWIN = f"demo-1.1+{LABEL}-py3-none-linux_x86_64.whl"  # its tag ranks below NEW's
OTHER = f"other_demo-2.0+cu130.torch{NEWER_TORCH}-py3-none-linux_x86_64.whl"
PUBLISHED = {OLD, NEW, TWIN, OTHER}


class Yard(StateFolder):
    def configure(self, *targets):
        (self.state / "coordinator.yaml").write_text(json.dumps({"targets": targets}, indent=1))

    def publish(self, *argv, status=0):
        """Returns the first target's report."""
        return self.run("publish", *argv, status=status)["targets"][0]

    def report(self):
        return self.run("targets", status=None)["targets"][0]

    def wait_until_current(self):
        wait_for(lambda: self.run_plain("targets", status=None).returncode == 0, "the targets", 120)

    def wheel(self, name):
        (path,) = self.state.glob(f"wheels/*/*/{name}")
        return path


def clean_environment():
    env = {name: value for name, value in os.environ.items() if not re.match("PIP_|UV_", name)}
    return env | {"PIP_CONFIG_FILE": os.devnull, "no_proxy": "127.0.0.1"}


def install(installer, folder, requirement, *where):
    """Installs from `where` and nowhere else, and returns the new folder."""
    into = Path(tempfile.mkdtemp(dir=folder))
    env = clean_environment()
    python = ["--python", find_python("3.12")]
    program = {
        "pip": [sys.executable, "-m", "pip", "--disable-pip-version-check", *python, "install"],
        "uv": [UV, "pip", "install", "--no-config", *python],
    }[installer]
    run(*program, "--no-cache-dir", "--no-deps", "--target", into, *where, requirement, env=env)
    return into


def installed_demo(installer, folder, *where, requirement="demo"):
    """The file name of the wheel that the installer chose."""
    return (install(installer, folder, requirement, *where) / "demo/origin.txt").read_text()


def download(url):
    if url.startswith("file:"):
        path = Path(urllib.parse.unquote(urllib.parse.urlsplit(url).path))
        return path.read_bytes() if path.exists() else None
    status, headers, body = fetch(url)
    return download(headers["Location"]) if status == 302 else body if status == 200 else None


def anchors(url):
    page = download(url)
    for attributes, text in re.findall(r"<a ([^>]*)>([^<]*)</a>", (page or b"").decode()):
        found = {n: html.unescape(v) for n, v in re.findall(r'([\w-]+)="([^"]*)"', attributes)}
        yield text, {**found, "href": urllib.parse.urljoin(url, found["href"])}


def crawl(folder_url):
    """The wheels that a site's pages lead to. Every link on the way must give what it promises."""
    wheels = {}
    for text, anchor in anchors(folder_url + "index.html"):
        url, _, sha256 = anchor["href"].partition("#sha256=")
        if url.endswith("/"):
            assert download(url + "index.html"), f"{folder_url} names {url}, which is missing"
            wheels |= crawl(url)
            continue
        metadata = anchor["data-core-metadata"].removeprefix("sha256=")
        for file, promised in ((url, sha256), (url + ".metadata", metadata)):
            assert hashlib.sha256(download(file) or b"").hexdigest() == promised, file
        wheels[text] = anchor
    return wheels


def crawl_site(url):
    """The same from each page that an installer may start at, as those above come later."""
    starts = ["", f"{CHANNEL}/", f"{CHANNEL}/demo/", f"{CHANNEL}/specimen/"]
    starts += [f"{NEWER_CHANNEL}/other-demo/"]
    return {name: a for start in starts for name, a in crawl(f"{url}/whl/{start}").items()}
