"""The releases and release assets of GitHub's REST API, written from its documentation."""

import hashlib
import itertools
import json
import re
import threading
import time
import urllib.parse

from peers import SECRET, Service

REPOSITORY = "acme/wheels"
RELEASES = f"/repos/{REPOSITORY}/releases"


def reply(status, content, **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return status, {"Content-Type": "application/json", **headers}, json.dumps(content).encode()


def invalid(resource, field):
    errors = [{"resource": resource, "code": "already_exists", "field": field}]
    return reply(422, {"message": "Validation Failed", "errors": errors})


NOT_FOUND = reply(404, {"message": "Not Found"})


class Storage(Service):
    """Downloads are redirected to another host, which must not be shown the token."""

    def __init__(self, assets):
        super().__init__()
        self.assets = assets

    def answer(self, method, path, headers, body):
        if "Authorization" in headers:
            return 400, {}, b"Only one auth mechanism allowed"
        return 200, {"Content-Type": "application/octet-stream"}, self.assets[int(path[1:])]["data"]


class GitHub(Service):
    def __init__(self):
        super().__init__()
        self.tags, self.assets, self.ids = {}, {}, itertools.count(1)
        self.storage = Storage(self.assets)
        self.lock = threading.Lock()
        self.gives_digests = True  # an older GitHub Enterprise Server does not
        self.upload_faults = []  # each stands in for one upload: fault(store, data)
        self.ration, self.reset_at, self.closed_until = 5000, 0, 0
        self.trespasses = 0  # requests that came while it had asked for none

    def __exit__(self, *problem):
        self.storage.__exit__()
        super().__exit__()

    def named(self):
        return {asset["name"]: asset for asset in self.assets.values()}

    def add_release(self, tag):
        return self.tags.setdefault(tag, next(self.ids))

    def add_asset(self, release, name, data, state="uploaded"):
        asset = {"id": next(self.ids), "release": release, "name": name, "label": ""}
        self.assets[asset["id"]] = asset
        asset.update(data=data, state=state)
        return asset

    def pause(self, seconds):
        """A secondary rate limit."""
        self.closed_until = time.time() + seconds
        message = "You have exceeded a secondary rate limit."
        return reply(403, {"message": message}, retry_after=seconds)

    def answer(self, method, path, headers, body):
        parts = urllib.parse.urlsplit(path)
        query = dict(urllib.parse.parse_qsl(parts.query))  # a bare "+" is a space here too
        with self.lock:
            if found := re.fullmatch(rf"/{REPOSITORY}/releases/download/(.+)/(.+)", parts.path):
                return self.download(*map(urllib.parse.unquote, found.groups()))
            if headers["Authorization"] != f"Bearer {SECRET}" or not headers["User-Agent"]:
                return reply(401, {"message": f"Bad credentials: {headers['Authorization']}"})
            if self.ration == 0 and time.time() >= self.reset_at:
                self.ration = 5000
            if self.ration == 0 or time.time() < self.closed_until:
                self.trespasses += 1
                return reply(403, {"message": "API rate limit exceeded"})
            self.ration -= 1
            self.reset_at = int(time.time()) + (3600 if self.ration else 3)
            status, sent, content = self.route(method, parts.path, query, headers, body)
            limits = {"x-ratelimit-remaining": self.ration, "x-ratelimit-reset": self.reset_at}
            return status, {**limits, **sent}, content

    def route(self, method, path, query, headers, body):
        line = f"{method} {urllib.parse.unquote(path)}"
        if found := re.fullmatch(rf"GET {RELEASES}/tags/(.+)", line):
            return reply(200, self.release_json(found[1])) if found[1] in self.tags else NOT_FOUND
        if line == f"POST {RELEASES}":
            tag = json.loads(body)["tag_name"]
            if tag in self.tags:
                return invalid("Release", "tag_name")
            self.add_release(tag)
            return reply(201, self.release_json(tag))
        if found := re.fullmatch(rf"GET {RELEASES}/(\d+)/assets", line):
            return self.list_assets(int(found[1]), path, query)
        if found := re.fullmatch(rf"POST /uploads{RELEASES}/(\d+)/assets", line):
            assert headers["Content-Type"] and headers["Content-Length"]
            return self.upload(int(found[1]), query["name"], body)
        found = re.fullmatch(rf"\w+ {RELEASES}/assets/(\d+)", line)
        if not found or not (asset := self.assets.get(int(found[1]))):
            return NOT_FOUND
        if method == "DELETE":
            del self.assets[asset["id"]]
            return 204, {}, b""
        if method == "PATCH":
            asset["label"] = json.loads(body)["label"]
        elif headers["Accept"] == "application/octet-stream":
            return self.redirect(asset)
        return reply(200, self.asset_json(asset))

    def list_assets(self, release, path, query):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        assets = [asset for asset in self.assets.values() if asset["release"] == release]
        last = max((len(assets) + size - 1) // size, 1)
        pages = {"prev": page - 1, "next": page + 1, "last": last}
        links = ", ".join(
            f'<{self.url}{path}?per_page={size}&page={number}>; rel="{name}"'
            for name, number in pages.items()
            if 1 <= number <= last
        )
        shown = assets[(page - 1) * size : page * size]
        return reply(200, [self.asset_json(asset) for asset in shown], link=links)

    def upload(self, release, asked, body):
        name = re.sub(r"[^\w.+@-]", ".", asked)

        def store(data, state="uploaded"):
            if any((a["release"], a["name"]) == (release, name) for a in self.assets.values()):
                return invalid("ReleaseAsset", "name")
            return reply(201, self.asset_json(self.add_asset(release, name, data, state)))

        return self.upload_faults.pop(0)(store, body) if self.upload_faults else store(body)

    def download(self, tag, name):
        for asset in self.assets.values():
            if (asset["release"], asset["name"]) == (self.tags.get(tag), name):
                return self.redirect(asset) if asset["state"] == "uploaded" else NOT_FOUND
        return NOT_FOUND

    def redirect(self, asset):
        return 302, {"Location": f"{self.storage.url}/{asset['id']}"}, b""

    def release_json(self, tag):
        upload = f"{self.url}/uploads{RELEASES}/{self.tags[tag]}/assets{{?name,label}}"
        return {"id": self.tags[tag], "tag_name": tag, "upload_url": upload, "assets": []}

    def asset_json(self, asset):
        (tag,) = (tag for tag, release in self.tags.items() if release == asset["release"])
        place = urllib.parse.quote(f"{tag}/{asset['name']}")
        digest = "sha256:" + hashlib.sha256(asset["data"]).hexdigest()
        return {
            **{key: asset[key] for key in ("id", "name", "label", "state")},
            "url": f"{self.url}{RELEASES}/assets/{asset['id']}",
            "browser_download_url": f"{self.url}/{REPOSITORY}/releases/download/{place}",
            "size": len(asset["data"]),
            "digest": digest if self.gives_digests else None,
        }
