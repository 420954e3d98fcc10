"""A real SMTP server and a real HTTP receiver on loopback. Each can be taken down."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.served import free_port


class Receiver:
    def __init__(self):
        self.port, self.down, self._messages = free_port(), False, []

    def take(self):
        """The titles and bodies that have come since the last call."""
        taken, self._messages = self._messages, []
        return taken


class _Mail(Receiver):
    @property
    def url(self):
        return (
            f"mailto://127.0.0.1:{self.port}?from=inbox@example.org&to=team@example.org&format=text"
        )

    async def handle_DATA(self, server, session, envelope):
        if self.down:
            return "451 Try again later"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self._messages.append((mail["Subject"], mail.get_body().get_content()))
        return "250 OK"


@contextmanager
def mail_server():
    receiver = _Mail()
    controller = Controller(receiver, "127.0.0.1", receiver.port)
    controller.start()
    try:
        yield receiver
    finally:
        controller.stop()


@contextmanager
def web_hook():
    receiver = Receiver()
    receiver.url = f"json://127.0.0.1:{receiver.port}/hook"

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer((message["title"], message["message"]))

        def do_GET(self):
            self.answer(("GET", self.path))

        def answer(self, message):
            if not receiver.down:
                receiver._messages.append(message)
            self.send_response(503 if receiver.down else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", receiver.port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield receiver
        finally:
            server.shutdown()
