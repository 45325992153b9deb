"""Measures how long --watch takes from a failure in Soda to the e-mail about it, with a real SMTP server."""

import queue
import signal
import socket
import time
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

INTERVAL_SECONDS = 60
_PATIENCE_SECONDS = 900


class _Mailbox:
    def __init__(self):
        self.messages = queue.Queue()

    async def handle_DATA(self, server, session, envelope):
        text = message_from_bytes(envelope.content, policy=policy.default).get_body(("plain", "html")).get_content()
        self.messages.put((envelope.rcpt_tos, text))
        return "250 OK"


@contextmanager
def smtp_server():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    server = Controller(_Mailbox(), hostname="127.0.0.1", port=port)
    server.start()
    try:
        yield f"mailto://127.0.0.1:{port}?from=quality@shop.example", server.handler.messages
    finally:
        server.stop()


def measure_delays(runner, estate):
    """The seconds until the e-mail, for a failure during a full sync and for one between full syncs.

    Each failure comes just too late for the run in progress: after it has finished Soda's listing.
    """
    sandbox = runner.sandbox

    def delay_after(is_due):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_due():
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"--watch did not read Soda:\n{runner.log_file.read_text()}")
            time.sleep(0.05)
        started = time.monotonic()
        name, owner = estate.fail_one_check()
        recipients, text = messages.get(timeout=_PATIENCE_SECONDS)
        seconds = time.monotonic() - started
        if recipients != [owner] or name not in text:
            raise SystemExit(f"{owner} should have been told about {name}, but {recipients} got:\n{text}")
        return seconds

    def answered(route):
        return sum(each.path.endswith(route) and each.status == 200 for each in list(sandbox.requests))

    with smtp_server() as (url, messages):
        with (runner.folder / "config.yaml").open("a", encoding="utf-8") as config:
            config.write(f"\nnotify:\n  - url: {url}\n    roles: [Owner]\n")
        process = runner.start("--watch", f"{INTERVAL_SECONDS}s")
        try:
            during = delay_after(lambda: answered("/checks") >= len(sandbox.soda.checks) / 1000)
            sandbox.clear_log()
            between = delay_after(lambda: answered("/datasets"))
        finally:
            process.send_signal(signal.SIGTERM)
            code = process.wait()
    if code:
        raise SystemExit(f"--watch exited {code}:\n{runner.log_file.read_text()}")
    return during, between
