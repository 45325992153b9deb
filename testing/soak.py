"""Runs --watch against faults in Soda, Collibra, an SMTP server and a webhook, and kills it now and then.

Checks keep starting to fail. The exit code is 1 if a recipient was never told about one of them.
"""

import argparse
import json
import random
import re
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from datetime import UTC, datetime
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from aiosmtpd.controller import Controller

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from testing.benchmark_runner import Runner

TABLES = 40
OWNERS = 8
SECONDS_BETWEEN_FAILURES = 2
FAULT_RATE = 0.05
REFUSAL_RATE = 0.25
_WATCH = ("--watch", "6s", "--full-every", "2m")


class Receivers:
    def __init__(self, chance):
        self.chance, self.is_faulty, self.down_until = chance, True, {"mail": 0, "webhook": 0}
        self.named, self.only_counted, self.messages, self.refusals = Counter(), Counter(), 0, 0

    def refuses(self, server):
        refuses = self.is_faulty and (time.monotonic() < self.down_until[server] or self.chance.random() < REFUSAL_RATE)
        self.refusals += refuses
        return refuses

    def accept(self, recipient, text):
        self.messages += 1
        self.named.update((recipient, name) for name in re.findall(r"Failing: (check-\d+)", text))
        self.only_counted[recipient] += sum(map(int, re.findall(r"And \d+ more: (\d+) failing", text)))

    async def handle_DATA(self, server, session, envelope):
        if self.refuses("mail"):
            return self.chance.choice(["421 Closing", "451 Try again later"])
        mail = message_from_bytes(envelope.content, policy=policy.default)
        self.accept(envelope.rcpt_tos[0], mail.get_body(("plain",)).get_content())
        return "250 OK"

    def webhook(self):
        receivers = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = receivers.chance.choice([429, 500, 503]) if receivers.refuses("webhook") else 200
                if status == 200:
                    receivers.accept("webhook", body["message"])
                self.send_response(status)
                self.send_header("Retry-After", "2")
                self.end_headers()

            def log_message(self, *arguments):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"json://127.0.0.1:{server.server_port}"

    def mail(self):
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        Controller(self, hostname="127.0.0.1", port=port).start()
        return f"mailto://127.0.0.1:{port}?from=quality@shop.example"


def stock(sandbox, count):
    """Returns passing checks, each with the e-mail address of its table's owner."""
    people = {email: sandbox.collibra.add_user(email) for email in (f"owner{n}@shop.example" for n in range(OWNERS))}
    checks = []
    for number in range(TABLES):
        email, dataset = list(people)[number % OWNERS], sandbox.soda.add_dataset(f"table_{number}")
        sandbox.collibra.add_responsibility(
            sandbox.collibra.add_table(f"dwh>shop>public>table_{number}"), people[email]
        )
        checks += [(sandbox.soda.add_check(dataset, f"check-{n}", "pass"), email) for n in range(number, count, TABLES)]
    return checks


def soak(runner, seconds, chance):
    sandbox, receivers = runner.sandbox, Receivers(chance)
    checks = stock(sandbox, seconds // SECONDS_BETWEEN_FAILURES)
    chance.shuffle(checks)
    notify = [{"url": receivers.webhook()}, {"url": receivers.mail(), "roles": ["Owner"]}]
    sandbox.write_config(runner.folder / "config.yaml", sandbox.config() | {"notify": notify})
    runner.run()
    sandbox.faults.random(FAULT_RATE, chance.randrange(1000))
    process, kills = runner.start(*_WATCH), Counter()

    def kill(moment):
        process.kill()
        kills[moment] += 1

    for check, _ in checks:
        sandbox.soda.scan_time = datetime.now(UTC)
        sandbox.soda.set_result(check, "fail", 100, 5)
        luck = chance.random()
        if luck < 0.02:
            kill("at random")
        elif luck < 0.04:
            sandbox.faults.add("call", "collibra", "PATCH", callback=lambda: kill("during a write"))
        elif luck < 0.06:
            # The role holders are read just before the e-mails are sent.
            later = threading.Timer(chance.uniform(0.05, 0.3), kill, ["while sending"])
            sandbox.faults.add("call", "collibra", "GET", "/responsibilities", callback=later.start)
        elif luck < 0.08:
            receivers.down_until[chance.choice(["mail", "webhook"])] = time.monotonic() + 45
        time.sleep(SECONDS_BETWEEN_FAILURES)
        if process.poll() is not None:
            process = runner.start(*_WATCH)

    process.kill()
    process.wait()
    sandbox.faults.clear()
    receivers.is_faulty = False
    time.sleep(3)  # The last Retry-After has to pass.
    runner.run()
    return report(checks, receivers, kills)


def report(checks, receivers, kills):
    owed = {(recipient, check["name"]) for check, email in checks for recipient in (email, "webhook")}
    unnamed = Counter(recipient for recipient, _ in owed - receivers.named.keys())
    lost, repeated = (unnamed - receivers.only_counted).total(), receivers.named.total() - len(receivers.named)
    print(f"{len(checks)} checks started failing, so {len(owed)} pairs of a check and a recipient were owed.")
    print(f"Kills: {dict(kills)}. Messages accepted: {receivers.messages}, refused: {receivers.refusals}.")
    print(f"Pairs lost: {lost}. Only counted in a long digest: {unnamed.total() - lost}. Repeated: {repeated}.")
    return 1 if lost else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(Path(folder))
        with runner.sandbox:
            return soak(runner, flags.minutes * 60, random.Random(flags.seed))


if __name__ == "__main__":
    sys.exit(main())
