"""A TCP proxy on loopback that counts, delays, cuts or freezes what a server sends."""

import queue
import selectors
import socket
import threading
import time
from contextlib import suppress

from tests.support.servers.process import HOST

# FTP names its data ports in replies that may be encrypted. So the proxy takes the server's own
# port numbers on a second loopback address, and the client comes back to that one by itself.
FRONT = "127.0.0.2"


class Proxy:
    def __init__(self, ports, delay=0.0):
        """`delay` is added in each direction."""
        self.sent = 0
        self.connections = 0
        self._delay = delay
        self._fault = None
        self._frozen = False
        self._sockets = []
        self._closed = threading.Event()
        self._selector = selectors.DefaultSelector()
        for port in ports:
            self._selector.register(socket.create_server((FRONT, port)), selectors.EVENT_READ, port)
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def cut_after(self, count):
        self._fault = self.sent + count, self.cut

    def freeze_after(self, count):
        self._fault = self.sent + count, self.freeze

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for end in sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def freeze(self):
        """Connections stay open, new ones too, and nothing more arrives."""
        self._frozen = True

    def mend(self):
        self.cut()
        self._frozen = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()
        self._selector.close()
        self.cut()

    def _accept(self):
        while not self._closed.is_set():
            for key, _ in self._selector.select(0.02):
                client = key.fileobj.accept()[0]
                server = socket.socket()
                server.connect_ex((HOST, key.data))
                self.connections += 1
                self._sockets += [client, server]
                for ends in ((client, server, False), (server, client, True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, origin, target, from_server):
        on_the_way = queue.SimpleQueue()
        threading.Thread(target=self._hand_on, args=(on_the_way, target), daemon=True).start()
        with suppress(OSError):
            while data := origin.recv(2**18):
                if from_server and self._fault and self.sent + len(data) > self._fault[0]:
                    (_, fault), self._fault = self._fault, None
                    # What is on the way arrives first.
                    while not on_the_way.empty():
                        time.sleep(0.01)
                    time.sleep(0.1)
                    fault()
                    break
                if not self._frozen:
                    self.sent += len(data) if from_server else 0
                    on_the_way.put((time.monotonic() + self._delay, data))
        on_the_way.put(None)

    def _hand_on(self, on_the_way, target):
        with suppress(OSError):
            while item := on_the_way.get():
                if (early := item[0] - time.monotonic()) > 0:
                    time.sleep(early)
                target.sendall(item[1])
            if not self._frozen:
                target.shutdown(socket.SHUT_WR)
        while item:
            item = on_the_way.get()
