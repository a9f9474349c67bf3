import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from store import queue
from store.schema import messages, tickets
from store.search import index_more, matches

pytestmark = pytest.mark.on_both


def found(connection, query):
    return connection.scalars(select(tickets.c.id).where(matches(connection, query))).all()


@pytest.mark.parametrize("indexed", [0, 1, 9])
def test_search_finds_the_same_however_much_is_indexed(connection, add_ticket, indexed):
    tent, _ = add_ticket(("user", "My tent leaks"), ("assistant", "A refund is due"), customer_name="Ada")
    boots, _ = add_ticket(("user", "靴が小さい, refund order A-1234"), subject="Boots")
    index_more(connection, indexed)
    assert found(connection, "TENT refu ada") == [tent]
    assert found(connection, "boots 小さい a-1234") == [boots]
    assert found(connection, "tent boots") == found(connection, "%") == []


def test_deleted_words_are_forgotten_and_new_ones_found(connection, add_ticket):
    add_ticket(("user", "tent"), ("user", "pole"))
    index_more(connection)
    connection.execute(messages.delete())
    boots, _ = add_ticket(("user", "boots"))
    assert (found(connection, "tent"), found(connection, "boots")) == ([], [boots])
    index_more(connection)
    assert (found(connection, "tent"), found(connection, "boots")) == ([], [boots])


@pytest.fixture
def bystander(connection, add_ticket):
    """A ticket that shares no word with the queries below, so that only an operator could find it."""
    ticket, _ = add_ticket(("user", "My kit will flicker"))
    index_more(connection)
    return ticket


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(query=st.text("\"'*^():-+[]\\ \0aORNEAéİßж"))
def test_any_query_is_only_text(connection, query, bystander):
    has_words = bool(query.replace("\0", " ").split())
    assert found(connection, query) == ([] if has_words else [bystander])


@pytest.mark.parametrize(
    ("indexed", "few", "very_common"), [(0, 9, 9), (0, 1, 9), (9, 9, 9), (9, 1, 9), (9, 1, 1)]
)
def test_rare_and_common_words_match_alike(connection, add_ticket, monkeypatch, indexed, few, very_common):
    monkeypatch.setattr("store.search.FEW", few)
    monkeypatch.setattr("store.search._VERY_COMMON", very_common)
    monkeypatch.setattr("store.search._COMMON", few - 1)
    school, _ = add_ticket(("user", "Une 🙄école, a refund: A-12. Привет Việt"), customer_name="José Ruiz")
    fund, _ = add_ticket(("user", "My fund"), ("assistant", "12 a"), customer_address="kim@example.com")
    index_more(connection, indexed)
    for words in ("ÉCOLE", "ecol", "a-12", "jose refund", "ПРИВ", "RUI", "viet"):
        assert found(connection, words) == [school], words
    assert found(connection, "fund") == found(connection, "kim@example.com 12") == [fund]
    assert found(connection, "cole") == found(connection, "uiz") == []


def test_a_ticket_is_found_by_its_fields_as_they_are_now(connection, add_ticket):
    ticket, _ = add_ticket(("user", "Hello"), subject="Tent")
    index_more(connection)
    connection.execute(tickets.update().values(subject="Boots"))
    assert (found(connection, "tent"), found(connection, "boots")) == ([], [ticket])
    connection.execute(messages.delete())
    connection.execute(tickets.delete())
    other, _ = add_ticket(("user", "Hello"), subject="Stove")
    assert (found(connection, "boots"), found(connection, "stove")) == ([], [other])


def test_words_that_many_tickets_share_find_the_newest_of_them(connection, add_ticket):
    said = ["Refund my tent", "Refund my boots", "No refund", "A tent"] * 6
    ids = [add_ticket(("user", text), status="done")[0] for text in said]
    for words, expected in {"refund": ids[-2:-5:-1], "tent refund": ids[-4:-13:-4], "boots tent": []}.items():
        assert [row.id for row in queue.matching(connection, words, "Rosa", 3)] == expected


def test_the_ticket_with_the_very_id_comes_first_and_once(connection, add_ticket):
    ticket, _ = add_ticket(("user", "About 4711"), status="history", external_id="4711")
    mention, _ = add_ticket(("user", "See 4711"))
    for words, expected in {" 4711 ": [ticket, mention], f"{ticket}\0": [ticket]}.items():
        assert [row.id for row in queue.matching(connection, words, "Rosa", 9)] == expected
