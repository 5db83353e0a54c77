"""A worker that only speaks the protocol, for the faults and the crowds that real ones cannot give.

It builds nothing. Its wheels are real files, which the coordinator really stamps and audits. With
ABI3 in the matrix's `build.env`, a wheel serves every later Python too. TAG there replaces its
Python and ABI tags, VERSION its version, and REQUIRES gives it a requirement. CODE is
written into the package.
"""

import asyncio
import functools
import hashlib
import io
import json
import ssl
import struct
import threading
import uuid

from support.binaries import elf_library, fatbin_of
from support.programs import TORCH, wheelyard_json
from support.wheels import wheel_members, write_zip

PROTOCOL = 3
CHUNK = 1 << 20


def frame(payload=b"", **message):
    text = json.dumps(message).encode()
    return struct.pack(">II", len(text), len(payload)) + text + payload


def hello(token=None, protocol=PROTOCOL, **offer):
    usual = {"name": "peer", "instance": str(uuid.uuid4()), "os": "linux", "slots": 1}
    offer = {**usual, "toolkits": ["13.0"], **offer}
    return frame(type="hello", protocol=protocol, token=token, offer=offer)


@functools.cache
def tls_context():
    """It trusts any certificate: what is under test is the coordinator's side."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@functools.cache
def _module():
    return elf_library(exports=["PyInit__C"], fatbin=fatbin_of("8.0"))


@functools.cache
def _profile():
    profiles = wheelyard_json("torch", "list")["profiles"]
    return next(p["key"] for p in profiles if p["name"] == f"{TORCH}+cu130-linux")


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


def fail_smoke_on(python):
    """A `decide` for a Peer."""
    fault = {"fault": "package", "reason": "the script failed"}
    return lambda o: fault if (o["stage"], o["target"]["python"]) == ("smoke", python) else {}


class Peer:
    """`decide(order)` may return a result's keys, to replace the usual; or None to hold it."""

    def __init__(self, address, token=None, decide=lambda order: {}, **offer):
        self.address, self.token, self.decide, self.offer = address, token, decide, offer
        self.orders, self.blobs, self.refusal, self.writer = [], {}, None, None
        _module(), _profile()

    def build(self, order):
        tag = "cp" + order["target"]["python"].replace(".", "")
        env, project = order["recipe"]["build"]["env"], order["project"]
        tag = env.get("TAG", f"{tag}-{'abi3' if 'ABI3' in env else tag}") + "-linux_x86_64"
        version, requires = env.get("VERSION", "0.3"), env.get("REQUIRES", "").split()
        files = {
            f"{project}/_C.so": _module(),
            f"{project}/__init__.py": f"# {uuid.uuid4()} of {env.get('CODE')}".encode(),
        }
        members = wheel_members(files, project, version, tag, requires)
        wheel = write_zip(io.BytesIO(), members.items()).getvalue()
        self.blobs[order["attempt"]] = wheel
        outputs = {":wheel": _sha256(wheel)}
        name = f"{project}-{version}-{tag}.whl"
        reach = {"reach": {"python": "newer", "torch": "one"}} if "-abi3-" in tag else {}
        return {"wheel": name, "outputs": outputs, "profile": _profile(), **reach}

    def smoke(self, order):
        gpu = {"gpu": self.offer["gpus"][0]["name"]} if self.offer.get("gpus") else {}
        evidence = {"target": order["target"], "profile": _profile(), "official": True, **gpu}
        return {"inputs": order["inputs"], "evidence": evidence}

    def finish(self, order, **changes):
        attempt, line = order["attempt"], f"{order['stage']} on a peer\n".encode()
        result = {**getattr(self, order["stage"])(order), **changes}
        self.writer.write(frame(line, type="log", attempt=attempt))
        self.writer.write(frame(type="result", attempt=attempt, result=result))

    def answer(self, message):
        kind, attempt = message["type"], message.get("attempt")
        if kind == "start":
            self.orders.append(message["order"])
            if (changes := self.decide(message["order"])) is not None:
                self.finish(message["order"], **changes)
        elif kind == "want":
            blob, offset = self.blobs[attempt], message.get("offset", 0)
            chunk = {**message, "type": "chunk", "size": len(blob)}
            self.writer.write(frame(blob[offset : offset + CHUNK], **chunk))
        elif kind == "drop":
            self.blobs.pop(attempt, None)
        elif kind == "heartbeat":
            self.writer.write(frame(type="heartbeat"))
        elif kind == "refuse":
            self.refusal = message["text"]

    async def receive(self):
        text, payload = struct.unpack(">II", await self.reader.readexactly(8))
        return json.loads((await self.reader.readexactly(text + payload))[:text])

    async def join(self):
        """Tries again as a real worker does, while a peer that has just left still has the name."""
        host, port = self.address.rsplit(":", 1)
        secure = tls_context() if self.token else None
        while True:
            self.reader, self.writer = await asyncio.open_connection(host, int(port), ssl=secure)
            self.writer.write(hello(self.token, **self.offer))
            reply = await self.receive()
            if reply["type"] != "refuse" or reply.get("final"):
                return reply
            self.writer.transport.abort()
            await asyncio.sleep(0.05)

    async def run(self, welcomed=lambda: None):
        try:
            self.answer(await self.join())
            while True:
                welcomed()
                self.answer(await self.receive())
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            welcomed()
        finally:
            if self.writer:
                self.writer.transport.abort()

    def __enter__(self):
        """Runs in a thread, and returns once it has been welcomed or refused."""
        answered, self.loop = threading.Event(), asyncio.new_event_loop()
        self.task = self.loop.create_task(self.run(answered.set))
        self.thread = threading.Thread(target=self.loop.run_until_complete, args=[self.task])
        self.thread.start()
        assert answered.wait(60)
        return self

    def __exit__(self, *error):
        self.loop.call_soon_threadsafe(self.task.cancel)
        self.thread.join()
        self.loop.close()

    def release(self, order, **changes):
        """Finishes an order that `decide` held."""
        self.loop.call_soon_threadsafe(lambda: self.finish(order, **changes))
