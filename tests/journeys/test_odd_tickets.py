from benchmarks.odd_tickets import odd_texts
from suggest_app.ui.actions import WindowAction

NAMES = "emoji", "right-to-left", "control characters", "long, no spaces", "long, line breaks"


def test_odd_tickets_open_and_say_that_nothing_matches(load, window, settle):
    load(["Where is my parcel?", "It is on its way."])
    ids = load(*([odd_texts()[name]] for name in NAMES), as_="tickets")
    desk = window.show_page(WindowAction.DESK)
    desk.refresh()
    settle()
    for ticket_id in ids:
        desk.queue.choose(ticket_id)
        settle()
        assert desk.view.ticket.id == ticket_id
        assert desk.view.suggestions.notice.text().startswith(("No good match", "Your team has no reusable"))
