"""A TCP relay on loopback that can fall silent, as a failover or a firewall makes a link do."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port: int, target: int) -> None:
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", port))
        self.sockets: list[socket.socket] = []
        self.silent: set[socket.socket] = set()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                far = socket.create_connection(("127.0.0.1", self.target))
                self.sockets += [near, far]
                for ends in [(near, far), (far, near)]:
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source: socket.socket, sink: socket.socket) -> None:
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and source not in self.silent:
                sink.sendall(data)
            if source not in self.silent:
                sink.shutdown(socket.SHUT_WR)

    def fall_silent(self) -> None:
        """The connections of this moment stay open, and carry nothing more."""
        self.silent.update(self.sockets)

    def close(self) -> None:
        for each in [self.listener, *self.sockets]:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
