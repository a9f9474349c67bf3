import base64
import hashlib
import json
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import keyring
import pytest
import requests
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from keyring.backends import fail

from suggest_app.channels.mail import connections, oauth
from suggest_app.channels.mail.settings import PROVIDERS, MailSettings
from suggest_app.errors import UserError
from suggest_app.runtime import credentials
from suggest_app.workflows import sync
from tests.mail_servers import HOST, PASSWORD, TOKEN, US, free_port, mail

pytest_plugins = ["tests.mail_servers"]


class Provider(BaseHTTPRequestHandler):
    """Grants a code to whoever asks, checks PKCE, and replaces the refresh token at each use."""

    def do_GET(self):
        self.server.asked = asked = dict(parse_qsl(urlsplit(self.path).query))
        answer = {"code": "a-code"} if self.server.allows else {"error": "access_denied"}
        self.send_response(302)
        self.send_header(
            "Location", f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"
        )
        self.end_headers()

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        proven = (
            form.get("code") == "a-code" and proof.decode().rstrip("=") == self.server.asked["code_challenge"]
        )
        answer = {"error": "invalid_grant", "error_description": "AADSTS70008: It has expired."}
        if form["client_id"] == "desk" and (proven or form.get("refresh_token") == self.server.grant):
            self.server.grant += "r" * 700
            answer = {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 1, "scope": "reworded"}
            answer["refresh_token"] = self.server.grant
        self.send_response(400 if "error" in answer else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider(account, server_tls, monkeypatch):
    def browse(url):
        (
            browser := threading.Thread(
                target=requests.get, args=[url], kwargs={"verify": settings.authority}
            )
        ).start()
        threads.append(browser)
        return True

    monkeypatch.setenv("no_proxy", HOST)
    monkeypatch.setattr("webbrowser.open", browse)
    with HTTPServer((HOST, 0), Provider) as server:
        server.socket = server_tls.wrap_socket(server.socket, server_side=True)
        server.allows, server.grant, url = True, "", f"https://{HOST}:{server.server_port}/"
        settings = account("", oauth=True, client_id="desk", authorize_url=url, token_url=url, scope="mail")
        (threads := [threading.Thread(target=server.serve_forever, args=[0.01])])[0].start()
        yield server
        server.shutdown()
        for thread in threads:
            thread.join()


def test_oauth_signs_in_to_both_servers_and_lasts_until_revoked(
    workspace, inbox, post_office, provider, secrets
):
    settings = workspace.load(MailSettings)
    secrets.clear()
    with pytest.raises(UserError, match="not signed in"):
        connections.check_connection(settings)
    assert (
        connections.sign_in(settings, "", threading.Event()) == "Receiving works. Signing in to send works."
    )
    assert credentials.load(settings, "refresh token") == provider.grant == "r" * 2100
    provider.grant = "revoked"
    with pytest.raises(UserError, match="invalid_grant: AADSTS70008"):
        connections.check_connection(settings)


def test_oauth_trusts_the_authorities_that_imap_does(workspace, provider, monkeypatch):
    settings = workspace.load(MailSettings)
    oauth.sign_in(settings, threading.Event())
    with pytest.raises(UserError, match="cannot be reached safely"):
        oauth.access_token(replace(settings, authority=""))
    if sys.platform == "linux":  # where this variable names the system's authorities
        monkeypatch.setenv("SSL_CERT_FILE", settings.authority)
        assert oauth.access_token(replace(settings, authority="")) == TOKEN


def test_a_client_secret_can_be_removed(secrets):
    credentials.save(MailSettings(US), "client secret", "x" * 1500)
    connections.remove_client_secret(MailSettings(US))
    assert not secrets


def test_microsoft_365_opens_the_shared_mailbox_and_never_the_users_own():
    settings = MailSettings(US, username="sam@shop.example", oauth=True, **PROVIDERS["Microsoft 365"])
    assert (settings.imap_login, settings.login) == (US, "sam@shop.example")


def test_the_mailbox_to_read_may_be_another_than_the_users(workspace, account, inbox):
    inbox.put(mail())
    account(username="sam", imap_username=workspace.load(MailSettings).login)
    assert sync.sync(workspace) == 1


def test_oauth_denied_in_the_browser_says_so(workspace, provider):
    provider.allows = False
    with pytest.raises(UserError, match="not allowed"):
        oauth.sign_in(workspace.load(MailSettings), threading.Event())


def test_trying_a_wrong_password_leaves_the_saved_one(workspace, post_office):
    with pytest.raises(UserError, match=r"refused the sign-in.*credentials invalid"):
        connections.check_connection(workspace.load(MailSettings), "wrong")
    assert connections.check_connection(workspace.load(MailSettings)) == "Signing in to send works."


def test_smtp_takes_tls_from_the_first_byte_and_never_goes_without(account, server_tls, request):
    secure = Controller(Sink(), HOST, free_port(), ssl_context=server_tls, server_hostname="test")
    plain = Controller(Sink(), HOST, free_port(), server_hostname="test")
    for server in (secure, plain):
        server.start()
        request.addfinalizer(server.stop)
    assert "works" in connections.check_connection(
        account(smtp_host=HOST, smtp_port=secure.port, smtp_starttls=False)
    )
    with pytest.raises(UserError, match="does not offer this kind of TLS"):
        connections.check_connection(account(smtp_port=plain.port, smtp_starttls=True))


def test_the_password_is_in_the_keyring_only_and_for_its_server_only(workspace, account, secrets):
    account(imap_host=HOST)
    assert list(secrets.values()) == [PASSWORD]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in workspace.folder.rglob("*.*"))
    assert credentials.load(account("", imap_host="other.example"), "password") == ""


@pytest.mark.parametrize("length", [1, 999, 1000, 1001, 2000])
def test_a_secret_of_any_length_replaces_a_longer_one(secrets, length):
    credentials.save(MailSettings(US), "refresh token", "x" * 3500)
    credentials.save(MailSettings(US), "refresh token", "y" * length)
    assert credentials.load(MailSettings(US), "refresh token") == "y" * length


def test_without_a_keyring_nothing_is_saved(workspace, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    with pytest.raises(UserError, match="keyring"):
        connections.save_account(workspace, MailSettings(US, imap_host=HOST), PASSWORD)
    assert workspace.load(MailSettings) == MailSettings()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"address": "support"}, "Enter the address"),
        ({"imap_host": "mail.example:993"}, "without a port"),
        ({"aliases": "a@x.example, Bo"}, "bo is not"),
        ({"watched_folder": "no such folder"}, "There is no folder"),
        ({"smtp_host": HOST, "oauth": True, "client_id": "desk", "token_url": f"http://{HOST}"}, "https://"),
    ],
)
def test_settings_that_cannot_work_are_refused(account, change, cause):
    with pytest.raises(UserError, match=cause):
        account(**change)
