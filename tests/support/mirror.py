"""Loopback copies of the public sources, in the shapes that their hosts give them.

A mirror serves https://HOST/PATH as /HOST/PATH. Its pages link to the real hosts, as a plain copy
would, so a test also shows that WHEELYARD_MIRROR keeps every request here.
"""

import contextlib
import hashlib
import html
import http.server
import io
import json
import os
import re
import threading
import time
import urllib.parse
import zipfile

from support.wheels import wheel_members, write_zip


def wheel_named(filename, files, requires=("torch",), label_inside=True):
    """The bytes of a wheel. Some builders add the label to the file's name alone."""
    name, version, tag = filename.removesuffix(".whl").split("-", 2)
    version = version if label_inside else version.partition("+")[0]
    members = wheel_members(files, name, version, tag, requires)
    return write_zip(io.BytesIO(), members.items()).getvalue()


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def metadata_of(wheel):
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        return archive.read(next(n for n in archive.namelist() if n.endswith("/METADATA")))


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server.mirror
        url = urllib.parse.urlsplit(self.path)
        path = urllib.parse.unquote(url.path).removeprefix("/")
        self.entry = {"path": path, "query": url.query, "headers": self.headers}
        mirror.requests.append(self.entry)
        refusals = mirror.refusals.get(path.partition("/")[0])
        if refusals:
            return self.reply(*refusals.pop(0))
        if found := re.fullmatch(r"api\.github\.com/(?:repos|repositories)/(.+)/releases", path):
            return self.releases(found[1], urllib.parse.parse_qs(url.query))
        if "/releases/download/" in path and path in mirror.files:
            asset = f"release-assets.githubusercontent.com/{sha256(mirror.files[path])}"
            return self.reply(302, {"Location": f"{mirror.url}/{asset}"})
        if path in mirror.pages:
            return self.page(*mirror.pages[path])
        if path in mirror.files:
            return self.file(mirror.files[path])
        # A bucket does not tell strangers what it lacks.
        return self.reply(403 if path.startswith(("download.pytorch.org", "data.pyg")) else 404)

    def do_HEAD(self):
        self.do_GET()

    def reply(self, status, headers=None, body=b"", sent=None):
        self.entry["status"] = status
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:sent])

    def page(self, kind, text, headers=None):
        etag = f'W/"{sha256(text.encode())}"'
        if self.headers["If-None-Match"] == etag:
            return self.reply(304)
        return self.reply(
            200, {"Content-Type": kind, "ETag": etag, **(headers or {})}, text.encode()
        )

    def releases(self, repository, query):
        mirror = self.server.mirror
        names = list(mirror.repositories)
        repository = names[int(repository)] if repository.isdigit() else repository
        if repository not in names:
            return self.reply(404)
        size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
        releases = mirror.repositories[repository]
        root = f"https://api.github.com/repositories/{names.index(repository)}/releases"
        link = f'<{root}?per_page={size}&page={page + 1}>; rel="next"'
        shown = json.dumps(releases[(page - 1) * size : page * size])
        more = {"Link": link} if page * size < len(releases) else {}
        return self.page("application/json; charset=utf-8", shown, more)

    def file(self, data):
        mirror = self.server.mirror
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        start = int(asked[1]) if asked and mirror.serves_ranges else 0
        headers = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if start else {}
        sent = mirror.breaks.pop(0) if mirror.breaks else None
        self.reply(206 if start else 200, headers, data[start:], sent)
        if sent and mirror.gate.wait(60) and mirror.goes_on:
            self.wfile.write(data[start + sent :])

    def log_message(self, *args):
        pass


class Mirror:
    """`wheels` maps file names to bytes, or to None for a wheel that no test should download."""

    def __init__(self, url):
        self.url = url
        self.pages, self.files, self.repositories = {}, {}, {}
        self.requests = []
        self.refusals = {}  # a host, to the status and headers of its next replies
        self.serves_ranges = True
        # After so many bytes, the next downloads wait at the gate, and then go on or break off.
        self.breaks, self.gate, self.goes_on = [], threading.Event(), False
        self.gate.set()

    def variables(self, cache):
        """They turn the public sources on, with this mirror in front and a cache of their own."""
        return {
            "WHEELYARD_SOURCES": "",
            "WHEELYARD_MIRROR": self.url,
            "WHEELYARD_CACHE": str(cache),
        }

    def environment(self, cache, base=os.environ):
        return {**base, **self.variables(cache)}

    def downloads(self):
        """The name of each wheel that was asked for, in order."""
        paths = [request["path"] for request in self.requests]
        return [path.rpartition("/")[2] for path in paths if path.endswith(".whl")]

    def _add_file(self, folder, name, data):
        if data is not None:
            self.files[f"{folder}/{name}"] = data
        return f"https://{folder}/{urllib.parse.quote(name)}"

    def release(self, repository, tag, wheels, digests=True, **more):
        """Becomes the newest. GitHub has given digests only since June 2025."""
        assets = []
        for name, data in wheels.items():
            url = self._add_file(f"github.com/{repository}/releases/download/{tag}", name, data)
            if data is not None:
                self.files[f"release-assets.githubusercontent.com/{sha256(data)}"] = data
            assets.append(
                {
                    "name": name,
                    "content_type": "application/octet-stream",
                    "state": "uploaded",
                    "size": 254_000_000 if data is None else len(data),
                    "digest": f"sha256:{sha256(data or name.encode())}" if digests else None,
                    "updated_at": time.strftime("%FT%TZ", time.gmtime(len(self.files))),
                    "browser_download_url": url,
                }
            )
        others = [r for r in self.repositories.get(repository, []) if r["tag_name"] != tag]
        release = {"tag_name": tag, "draft": False, "prerelease": False, "assets": assets, **more}
        releases = self.repositories[repository] = [release, *others]

        root = f"github.com/{repository}/releases"
        paths = [urllib.parse.urlsplit(asset["browser_download_url"]).path for asset in assets]
        rows = [f'<li><a href="{path}" rel="nofollow" class="Truncate"></a></li>' for path in paths]
        self.pages[f"{root}/expanded_assets/{tag}"] = "text/html", "\n".join(rows)
        entries = "".join(
            f'<entry><link rel="alternate" href="https://{root}/tag/{r["tag_name"]}"/></entry>'
            for r in releases[:10]
        )
        self.pages[f"{root}.atom"] = "application/atom+xml", f"<feed>{entries}</feed>"

    def json_page(self, page, folder, wheels):
        """PEP 691, as Astral and PyPI serve it."""
        files = []
        for name, data in wheels.items():
            url = self._add_file(folder, name, data)
            if data is not None:
                self.files[f"{folder}/{name}.metadata"] = metadata_of(data)
            files.append(
                {
                    "filename": name,
                    "url": url,
                    "hashes": {"sha256": sha256(data or name.encode())},
                    "size": len(data or b""),
                    "core-metadata": data is not None,
                    "yanked": False,
                }
            )
        document = {"meta": {"api-version": "1.1"}, "files": files}
        self.pages[page] = "application/vnd.pypi.simple.v1+json", json.dumps(document)

    def html_page(self, page, folder, wheels, hashes=False):
        """PEP 503 or find-links. A file on the page's own host is linked from its root."""
        rows = []
        for name, data in wheels.items():
            url = self._add_file(folder, name, data)
            url = url.removeprefix(f"https://{page.partition('/')[0]}")
            fragment = f"#sha256={sha256(data or name.encode())}" if hashes else ""
            rows.append(f'<a href="{html.escape(url)}{fragment}">{name}</a><br>')
        self.pages[page] = "text/html", "\n".join(["<!DOCTYPE html><html><body>", *rows])


@contextlib.contextmanager
def mirror_of_sources():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.mirror = Mirror(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.mirror
        finally:
            server.mirror.gate.set()
            server.shutdown()


def dao_names(project, version, torches, cudas=("cu12",), pythons=range(10, 14)):
    """A release of flash-attn, mamba-ssm or causal-conv1d, with nothing behind its names."""
    return {
        f"{project}-{version}+{cuda}torch{torch}cxx11abi{abi}-cp3{n}-cp3{n}-linux_{cpu}.whl": None
        for torch in torches
        for cuda in cudas
        for abi in ("TRUE", "FALSE")
        for n in pythons
        for cpu in ("x86_64", "aarch64")
    }
