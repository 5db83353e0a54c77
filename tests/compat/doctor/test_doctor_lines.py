"""The lines for an installer in doctor's advice, run as they are printed."""

import contextlib
import functools
import http.server
import re
import ssl
import threading
import urllib.parse

from support.installers import PYTORCH, User, stand_in_indexes
from support.programs import ROOT, TORCH, run


class Proxy(http.server.SimpleHTTPRequestHandler):
    """It passes nothing on: it ends each tunnel itself, and answers from a folder."""

    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Proxy(tunnel, self.client_address, self.server, directory=self.directory)
        self.close_connection = True


@contextlib.contextmanager
def in_place_of_pytorch(folder):
    """Gives the variables with which uv takes the folder for PyTorch's host."""
    host, pem = urllib.parse.urlsplit(PYTORCH).hostname, folder / "host.pem"
    extensions = [f"-addext=subjectAltName=DNS:{host}", "-addext=basicConstraints=CA:FALSE"]
    request = ["openssl", "req", "-x509", "-newkey=rsa:2048", "-nodes", f"-subj=/CN={host}"]
    run(*request, *extensions, "-keyout", folder / "host.key", "-out", pem)
    handler = functools.partial(Proxy, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(pem, folder / "host.key")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {"HTTPS_PROXY": f"http://127.0.0.1:{server.server_port}", "SSL_CERT_FILE": str(pem)}
        server.shutdown()


def test_the_line_for_a_cuda_build_replaces_the_installed_torch(tmp_path):
    rules = (ROOT / "data/signatures.yaml").read_text()
    (line,) = re.findall(r"`((?:uv )?pip install [^`]+)`", rules)
    with stand_in_indexes(tmp_path) as indexes, in_place_of_pytorch(tmp_path) as variables:
        user = User(tmp_path, indexes)
        user.env |= {**variables, "UV_CUDA_DRIVER_VERSION": "560.35.03"}
        user.run("uv pip install torch")
        assert user.value("torch", "__version__") == f"{TORCH}+cu130"
        user.run(line)
    assert user.value("torch", "__version__") == f"{TORCH}+cu126"
