import email
import email.policy
import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self, port):
        self.port = port
        self.url = f"mailto://127.0.0.1:{port}?from=sync@shop.example"
        self.received = []
        # The reply to every recipient, and those to single addresses.
        self.reply, self.refusals = None, {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self.reply or self.refusals.get(address):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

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
        return message.get_body(("plain",)).get_content().replace("\r", "")


@contextmanager
def mail_server(tls_context=None):
    with socket.create_server(("127.0.0.1", 0)) as free:
        box = Mailbox(free.getsockname()[1])
    server = Controller(box, hostname="127.0.0.1", port=box.port, server_hostname="localhost", tls_context=tls_context)
    server.start()
    try:
        yield box
    finally:
        server.stop()


@pytest.fixture
def mailbox():
    with mail_server() as box:
        yield box


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        status, headers = server.replies.pop(0) if server.replies else (server.status, {})
        server.paths.append(self.path)
        if status == 200:
            server.on_message()
            server.received.append(body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def webhook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.address = [], f"127.0.0.1:{server.server_port}"
        # `replies` has the next statuses with their headers. After them, `status` applies.
        server.replies, server.status, server.paths, server.on_message = [], 200, [], lambda: None
        server.url = f"json://{server.address}/hunter2"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def owner(collibra):
    return collibra.add_user("owner@shop.example")


@pytest.fixture
def table(collibra, owner):
    table = collibra.add_table("dwh>shop>public>orders")
    collibra.add_responsibility(table, owner)
    return table


@pytest.fixture
def orders(soda, table, fake_time):
    soda.scan_time = fake_time.now()
    return soda.add_dataset("orders")


@pytest.fixture
def check(tool, soda, orders):
    """It has been synced as passing."""
    soda.add_check(orders, "Steady", "pass")
    found = soda.add_check(orders, "No gaps", "pass")
    assert tool.sync().ok
    return found


@pytest.fixture
def scan(soda, fake_time):
    def scan(check, status, days=0):
        fake_time.advance(days=days, minutes=1)
        soda.scan_time = fake_time.now()
        soda.set_result(check, status, 5000, 1200 * (status != "pass"))

    return scan
