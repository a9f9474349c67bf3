from benchmarks.odd_tickets import odd_texts
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.desk.suggestion_panel import NO_MATCH

NAMES = "emoji", "right-to-left", "control characters", "long, no spaces", "long, line breaks"


def test_odd_tickets_open_with_cards_and_say_that_nothing_matches(load, window, settle):
    load(["Where is my parcel?", "It is on its way."])
    ids = load(*([odd_texts()[name]] for name in NAMES), as_="tickets")
    desk = window.show_page(WindowAction.DESK)
    desk.refresh()
    settle()
    for ticket_id in ids:
        desk.queue.choose(ticket_id)
        settle()
        assert desk.view.ticket.id == ticket_id and len(desk.view.suggestions.items) == 3
        assert desk.view.suggestions.notice.text() == NO_MATCH
