"""Credentials, certificates and proxies, and that no secret gets out."""

import base64
import os
import selectors
import socket
import socketserver
import threading
from pathlib import Path

import pytest
import trustme

from integration.sandbox import Sandbox, ids
from tests.e2e.safety.scene import WRITES, add_checks, sent
from tests.support import Tool

TOKEN = ("POST", "/oauth/v2/token")


def sign_in_by(tool, way):
    collibra, section = tool.sandbox.collibra, tool.config["collibra"]
    if way != "password":
        del section["username"], section["password"]
        oauth = {"client_id": collibra.client_id, "client_secret": collibra.client_secret}
        section.update(oauth if way == "client_secret" else {"token": collibra.jwt})


@pytest.mark.parametrize(
    ("service", "secret", "redirects"),
    [
        ("soda", "api_key_secret", False),
        ("collibra", "password", False),
        ("collibra", "password", True),
        ("collibra", "client_secret", False),
        ("collibra", "token", False),
    ],
)
def test_bad_credentials_stop_the_run_after_one_request(tool, sandbox, service, secret, redirects):
    add_checks(sandbox, 1)
    sandbox.collibra.signin_redirect = redirects
    sign_in_by(tool, secret if service == "collibra" else "password")
    tool.set(f"{service}.{secret}", "wrong-secret")

    ran = tool.command("--debug")

    assert (ran.code, len(sent(sandbox, service=service)), tool.assets()) == (1, 1, [])
    assert f"{service}_{secret}".upper() in ran.err
    assert "wrong-secret" not in ran.text


@pytest.mark.parametrize("service", ["soda", "collibra"])
def test_a_403_for_the_first_request_stops_the_run_too(tool, sandbox, service):
    sandbox.faults.add("status", service, times=None, status=403)

    ran = tool.command()

    assert (ran.code, len(sent(sandbox, service=service))) == (1, 1)
    assert f"Check {service.upper()}_" in ran.err


def test_a_password_that_changes_in_mid_run_is_not_tried_again(tool, sandbox, collibra):
    add_checks(sandbox, 60)
    tool.set("http.max_workers", 1)
    sandbox.faults.add("call", None, *WRITES[3], callback=lambda: setattr(collibra, "password", "new"))

    assert tool.sync().exit_code == 1
    assert [each.status for each in sandbox.requests].count(401) == 1


@pytest.mark.parametrize("way", ["password", "client_secret", "token"])
def test_no_secret_is_in_any_output_even_when_the_server_says_it_back(tool, sandbox, soda, collibra, way):
    add_checks(sandbox, 2)
    sign_in_by(tool, way)
    tool.set("rejects.location", "out")
    assert tool.sync(dry_run=True).ok
    pair = base64.b64encode(f"{collibra.username}:{collibra.password}".encode()).decode()
    own = {
        "password": [collibra.password, pair],
        "client_secret": [collibra.client_secret, "sandbox-access-token-2"],
        "token": [collibra.jwt],
    }[way]
    collibra.refuse(lambda method, route, item: item.get("typeId") == ids.URL, message=f"Echo {' '.join(own)}")
    sandbox.faults.add("drop", None, *WRITES[6], times=None)

    ran = tool.command("--debug", "--report-json", "out/report.json", "--metrics-file", "out/metrics.prom")

    files = [path.read_text(encoding="utf-8") for path in Path("out").rglob("*") if path.is_file()]
    assert (ran.code, len(files)) == (1, 4)
    assert "Echo ***" in ran.out
    assert "Traceback" in ran.err
    headers = {each.authorization.partition(" ")[2] for each in sandbox.requests} - {""}
    secrets = {*own, *headers, soda.api_key_id, soda.api_key_secret}
    assert [secret for secret in secrets for text in (ran.text, *files) if secret in text] == []


@pytest.fixture
def secure(fake_time, tmp_path):
    """A tool whose services have a certificate from the CA in company.pem."""
    company = trustme.CA()
    company.cert_pem.write_to_path("company.pem")
    trustme.CA().cert_pem.write_to_path("other.pem")
    company.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("server.pem")
    os.environ["REQUESTS_CA_BUNDLE"] = "other.pem"
    with Sandbox(tls=("server.pem", "server.pem")) as sandbox:
        add_checks(sandbox, 1)
        yield Tool(sandbox, tmp_path)


@pytest.mark.parametrize("bundle", ["", "other.pem"])
def test_an_unknown_ca_fails_at_once_and_names_the_setting(secure, fake_time, bundle):
    secure.set("http.ca_bundle", bundle)

    ran = secure.command()

    assert (ran.code, secure.sandbox.requests, fake_time.slept) == (1, [], 0)
    assert "http.ca_bundle" in ran.err


@pytest.mark.parametrize(("bundle", "usual"), [("company.pem", "other.pem"), ("other.pem", "company.pem")])
def test_the_ca_bundle_is_trusted_beside_the_usual_cas(secure, bundle, usual):
    secure.set("http.ca_bundle", bundle)
    os.environ["REQUESTS_CA_BUNDLE"] = usual

    assert (secure.sync().exit_code, len(secure.assets())) == (0, 1)


def test_a_ca_bundle_without_certificates_is_a_config_error(tool):
    Path("notes.txt").write_text("Ask IT for the certificate.")
    tool.set("http.ca_bundle", "notes.txt")

    ran = tool.command()

    assert ran.code == 2
    assert "http.ca_bundle" in ran.err


class _Tunnel(socketserver.StreamRequestHandler):
    """A proxy for CONNECT to this machine's own ports. It keeps the head of each request."""

    def handle(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n")).decode()
        self.server.heads.append(head)
        port = int(head.split()[1].rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)) as far, selectors.DefaultSelector() as ends:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            ends.register(far, selectors.EVENT_READ, self.connection)
            ends.register(self.connection, selectors.EVENT_READ, far)
            while data := (ready := ends.select()[0][0]).fileobj.recv(65536):
                ready.data.sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Tunnel) as server:
        server.heads, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_process_works_through_a_proxy_with_a_company_ca(secure, proxy):
    secure.set("http.ca_bundle", "company.pem")
    url = f"http://staff:proxy-secret@127.0.0.1:{proxy.server_address[1]}"

    ran = secure.process("--debug", env={"https_proxy": url, "no_proxy": "", "NO_PROXY": ""})

    assert (ran.code, len(secure.assets())) == (0, 1)
    assert len({head.split()[1] for head in proxy.heads}) == 2
    assert all(base64.b64encode(b"staff:proxy-secret").decode() in head for head in proxy.heads)
    assert "proxy-secret" not in ran.text


def test_no_proxy_is_honoured(secure, proxy):
    os.environ.update(https_proxy=f"http://127.0.0.1:{proxy.server_address[1]}", REQUESTS_CA_BUNDLE="company.pem")

    assert (secure.sync().exit_code, proxy.heads) == (0, [])


def test_a_proxy_url_that_cannot_be_parsed_is_not_shown(tool, proxy):
    url = f"http://staff:proxy-secret/x@127.0.0.1:{proxy.server_address[1]}"
    os.environ.update(http_proxy=url, no_proxy="", NO_PROXY="")

    ran = tool.command("--debug")

    assert ran.code == 1
    assert "percent-encoded" in ran.err
    assert "proxy-secret" not in ran.text
