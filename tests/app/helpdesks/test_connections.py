"""Covers what all helpdesks share, on one stand-in each: signing in, TLS, the rate limit and teams."""

import socket
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from suggest_app.channels.helpdesks import accounts, client, poller
from suggest_app.channels.helpdesks.adapter import RemoteTicket, numbered_page
from suggest_app.channels.helpdesks.settings import HelpdeskSettings, settings_for
from suggest_app.channels.mail.health import read_health
from suggest_app.errors import UserError
from suggest_app.importers.saving import import_threads
from suggest_app.importers.threads import Person, Post, Thread
from suggest_app.workflows import sending, sync
from tests.helpdesk_servers import Zammad
from tests.helpdesk_servers.fixtures import answer, learned, stored, unsettled
from tests.helpdesk_servers.stand_in import BEA, SECRET


@pytest.mark.parametrize(
    ("kind", "typed", "root"),
    [
        ("zendesk", " Shop.zendesk.com/agent/tickets/5 ", "https://shop.zendesk.com"),
        ("chatwoot", "https://chat.example/app/accounts/3/dashboard", "https://chat.example/app/accounts/3"),
        ("rt", "https://example.com/rt/Ticket/Display.html?id=1", "https://example.com/rt"),
    ],
)
def test_any_page_names_its_helpdesk(kind, typed, root):
    assert settings_for(kind, typed, "suggest").url == root


@pytest.mark.parametrize("typed", ["http://help.example", "https://sam:pw@help.example", "", "a b", "x:y"])
def test_an_unsafe_or_odd_address_is_refused(typed):
    with pytest.raises(UserError, match="address"):
        settings_for("zammad", typed)


def test_zendesk_signs_in_with_pkce_and_refreshes(workspace, server, secrets, monkeypatch):
    def browse(url):
        browser = threading.Thread(
            target=requests.get, args=[url], kwargs={"verify": server.settings.authority}
        )
        browser.start()
        return True

    with socket.create_server(("127.0.0.1", 0)) as probe:
        monkeypatch.setattr(accounts, "REDIRECT_PORT", probe.getsockname()[1])
    monkeypatch.setattr("webbrowser.open", browse)
    accounts.connect(workspace, server.settings)
    server.add("My lamp is broken.")
    server.token = "expired"
    assert sync.sync(workspace) == 1 and list(secrets.values()) == [server.refresh_token]
    accounts.disconnect(workspace)
    assert not secrets and answer(workspace, 1, "Sorry.").transport == "clipboard"


@pytest.mark.parametrize("kind", ["zammad"])
def test_a_token_goes_to_no_unverified_or_other_host(workspace, server, helpdesk_tls, secrets):
    with pytest.raises(UserError, match="not trusted"):
        accounts.connect(workspace, replace(server.settings, authority=""), SECRET)
    assert not server.log
    with Zammad(helpdesk_tls[0]) as other:
        server.before = lambda request: (307, {}, {"Location": other.url + request.path})
        with pytest.raises(UserError, match=f"redirects to {other.url}"):
            accounts.connect(workspace, server.settings, SECRET)
    assert not (other.log or secrets or workspace.load(HelpdeskSettings).url)


@pytest.mark.parametrize("kind", ["zammad"])
def test_a_sync_takes_a_third_of_the_limit_and_a_reply_need_not_wait(workspace, helpdesk, monkeypatch):
    class Impatient(threading.Event):
        def wait(self, timeout):
            return timeout > 1

    for number in range(20):
        helpdesk.add(f"Question {number}")
    helpdesk.headers = {"X-Rate-Limit": "30"}
    client.PACES.clear(), helpdesk.log.clear()
    assert sync.sync(workspace, stop=Impatient()) == 9 and len(helpdesk.log) == 10
    answer(workspace, 20, "Yes.")
    sync.send_outbox(workspace)
    assert not unsettled(workspace)


@pytest.mark.parametrize("kind", ["zammad"])
def test_retry_after_holds_for_the_next_process_too(workspace, helpdesk):
    helpdesk.before = lambda request: (429, {}, {"Retry-After": "900"})
    sync.sync(workspace)
    client.PACES.clear(), helpdesk.log.clear()
    sync.sync(workspace)
    assert not helpdesk.log and client.PACES[helpdesk.settings.host].retry_at > time.time() + 800


def test_an_empty_page_ends_nothing_and_an_export_is_not_doubled(workspace, helpdesk):
    first = helpdesk.add("Refund?", "It is on its way.", is_closed=True).messages[0]
    posts, ann = (
        [Post("user", first.text, str(first.id), datetime.fromtimestamp(first.at, UTC))],
        Person("Ann", "ann@example.com"),
    )
    import_threads(workspace, [Thread("zendesk", "1", posts, customer=ann)], "history")
    empty = {"tickets": [], "meta": {"has_more": True, "after_cursor": "-9999999999 0"}}
    helpdesk.before = lambda each: each.path.endswith("/tickets") and len(each.query) == 3 and (200, empty)
    assert sync.sync(workspace) == 1
    assert stored(workspace) == {1: ("history", ["Refund?", "It is on its way."])}


@pytest.mark.parametrize("kind", ["freshdesk"])
def test_freshdesk_is_read_past_its_last_page(workspace, helpdesk, monkeypatch):
    monkeypatch.setattr("suggest_app.channels.helpdesks.freshdesk.LAST_PAGE", 2)
    helpdesk.page_size, helpdesk.last_page = 3, 2
    for number in range(14):
        helpdesk.add(f"Question {number}")
    assert sync.sync(workspace) == 14 and not read_health(workspace).problems


@pytest.mark.on_postgresql
def test_an_agents_login_hides_what_a_supervisors_then_deletes(workspace, helpdesk, colleague):
    ben = colleague()
    accounts.connect(ben, helpdesk.settings)
    card, gone = helpdesk.add("Refund?", "Card 4111 is refunded."), helpdesk.add("Hello?", "Hello.")
    helpdesk.wait()
    sync.sync(workspace)
    card.messages[1].text = "Card ▇▇▇▇ is refunded."
    helpdesk.touch(card), helpdesk.delete(gone), helpdesk.write(helpdesk.add("New?"), BEA, "Note", False)
    helpdesk.wait()
    sync.sync(ben)
    answer(ben, 3, "Yes.")
    sync.send_outbox(ben)
    assert learned(workspace) == [] and not unsettled(ben) and not read_health(ben).problems
    assert sync.sync(workspace) == 0
    assert learned(workspace) == ["Card ▇▇▇▇ is refunded."] and sorted(stored(workspace)) == [1, 3]


@given(st.lists(st.sets(st.integers(0, 29), max_size=9), max_size=8))
def test_no_deletion_between_pages_hides_another_ticket(deletions):
    tickets, seen, cursor = [RemoteTicket(str(n), 100 - n // 2, {}) for n in range(30)], set(), None
    while True:
        found, cursor = numbered_page(lambda number: tickets[4 * number - 4 : 4 * number], cursor)
        seen |= {ticket.id for ticket in found}
        if cursor is None:
            break
        doomed = deletions.pop() if deletions else ()
        tickets[:] = [ticket for ticket in tickets if int(ticket.id) not in doomed]
    assert seen >= {ticket.id for ticket in tickets}


@pytest.mark.parametrize("kind", ["zammad"])
def test_zammads_reply_keeps_the_customers_copies_and_a_note_has_none(workspace, helpdesk):
    def address(request):
        if "by_ticket" in request.path:
            first, *later = helpdesk.by_ticket(request, ticket)
            copies = "Bo <bo@home.example>, bea@shop.example, orders@outlet.example, no-reply@a.example"
            return 200, [first | {"to": "Shop <help@shop.example>, cy@home.example", "cc": copies}, *later]
        return None

    ticket, helpdesk.before = helpdesk.add("My lamp is broken."), address
    sync.sync(workspace)
    sending.add_note(workspace, "1", "A regular.")
    answer(workspace, 1, "A new one is coming.")
    sync.send_outbox(workspace)
    posts = [each.fields for each in helpdesk.log if each.path.endswith("/ticket_articles")]
    assert [(post["to"], post.get("cc")) for post in posts] == [
        ("", None),
        ("ann@example.com", "cy@home.example, bo@home.example"),
    ]


@pytest.mark.parametrize("kind", ["chatwoot"])
def test_a_deletion_that_moves_no_time_of_change_is_found_by_the_daily_walks(
    workspace, helpdesk, monkeypatch
):
    monkeypatch.setattr(poller, "RELIST_SECONDS", 0)
    monkeypatch.setattr(poller, "REREAD_WALKS", 3)
    made = [helpdesk.add(f"Refund {n}?", f"Card 411{n} is refunded.", is_closed=True) for n in range(6)]
    helpdesk.wait()
    sync.sync(workspace)
    assert len(learned(workspace)) == 6
    for ticket in made:
        ticket.messages.pop()
    helpdesk.log.clear()
    for _ in range(3):
        sync.sync(workspace)
    assert learned(workspace) == [] and sum(each.path.endswith("/messages") for each in helpdesk.log) == 6


@pytest.mark.parametrize("kind", ["zammad"])
def test_a_token_is_in_the_keyring_and_in_no_file(workspace, server, secrets):
    accounts.connect(workspace, server.settings, SECRET)
    server.add("My lamp is broken.")
    assert sync.sync(workspace) == 1 and list(secrets.values()) == [SECRET]
    assert not any(
        SECRET.encode() in path.read_bytes() for path in workspace.folder.rglob("*") if path.is_file()
    )
