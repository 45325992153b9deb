import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self, port):
        self.url = f"mailto://127.0.0.1:{port}?from=sync@shop.example"
        self.received = []

    async def handle_DATA(self, server, session, envelope):
        if "full@shop.example" in envelope.rcpt_tos:
            return "552 Mailbox full"
        self.received.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.SMTP)))
        return "250 OK"

    @property
    def addresses(self):
        return sorted(address for addresses, _ in self.received for address in addresses)

    def text_for(self, address):
        (message,) = [message for addresses, message in self.received if address in addresses]
        return message.get_body(("plain",)).get_content()


@pytest.fixture
def mailbox():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    box = Mailbox(port)
    server = Controller(box, hostname="127.0.0.1", port=port, server_hostname="localhost")
    server.start()
    yield box
    server.stop()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        refuses = "refuse" in self.path
        if not refuses:
            self.server.received.append(body)
        self.send_response(500 if refuses else 200)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def webhook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.address = [], f"127.0.0.1:{server.server_port}"
        server.url = f"json://{server.address}/hunter2"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
