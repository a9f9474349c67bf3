from datetime import timedelta

import pytest

from store import queue
from store.keys import now


@pytest.mark.on_both
def test_only_the_newest_open_tickets_are_read_for_grave_matters(connection, add_ticket, monkeypatch):
    monkeypatch.setattr(queue, "MOST_ASSESSED", 2)
    ids = [add_ticket(("user", "Help"), waiting_since=now() - timedelta(days=n))[0] for n in range(3)]
    add_ticket(("user", "Help"), waiting_since=now(), status="closed")
    assert queue.unassessed(connection, 10) == ids[:2]
