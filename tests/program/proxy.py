"""A network between clients and one server that a test can break."""

import contextlib
import socket
import threading


class Proxy:
    def __init__(self, server):
        host, port = server.address.split(":")
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = []
        self._forwarding = threading.Event()
        self._forwarding.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        """Forwards nothing more, not even that a side has closed."""
        self._forwarding.clear()

    def cut(self):
        """Closes the connections, and lets new ones hang until `mend`."""
        self.go_silent()
        self._close_connections()

    def mend(self):
        """Only new connections work again."""
        self._close_connections()
        self._forwarding.set()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.mend()

    def _close_connections(self):
        while self._sockets:
            with self._sockets.pop() as end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self._forwarding.wait()
                far = socket.create_connection(self._target)
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self._forwarding.wait()
                sink.sendall(data)
        self._forwarding.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
