"""A network between a worker and its coordinator that goes wrong on request."""

import contextlib
import socket
import threading


class Wire:
    """Counts what the worker sends, and can cut it or damage it at a given count."""

    def __init__(self, coordinator):
        host, port = coordinator.split(":")
        self.coordinator = (host, int(port))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.sent, self.cuts, self.sockets = 0, 0, []
        self.cut_at = self.damage_at = None
        self.open = True

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()

    def cut(self):
        self.cuts += 1
        while self.sockets:
            with contextlib.suppress(OSError), self.sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while worker := self.listener.accept()[0]:
                if not self.open:
                    worker.close()
                    continue
                coordinator = socket.create_connection(self.coordinator)
                self.sockets += [worker, coordinator]
                for ends in [(worker, coordinator, True), (coordinator, worker, False)]:
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, upwards):
        with contextlib.suppress(OSError):
            while data := bytearray(source.recv(65536)):
                self.sent += len(data) * upwards
                if upwards and self.cut_at and self.sent >= self.cut_at:
                    self.cut_at = None
                    return self.cut()
                if upwards and self.damage_at and self.sent >= self.damage_at and len(data) > 999:
                    self.damage_at = None
                    data[len(data) // 2] ^= 0xFF
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
