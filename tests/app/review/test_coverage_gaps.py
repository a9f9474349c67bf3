import engine
from store.filters import Filter
from suggest_app.workflows import coverage_gaps
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.suggesting import Suggester

QUESTION = "Can my parrot travel in the cabin with me?"


def test_a_ticket_is_judged_again_only_once_the_library_changes(workspace, load, monkeypatch):
    judged, confident = [], engine.Engine.is_confident
    monkeypatch.setattr(
        engine.Engine, "is_confident", lambda desk, asked: judged.append(asked) or confident(desk, asked)
    )
    load([QUESTION], as_="tickets")
    suggester, waiting = Suggester(workspace), coverage_gaps.candidates(MaskedLibrary(workspace), Filter())
    [weak] = coverage_gaps.unanswered(suggester, waiting)
    assert weak.topic and coverage_gaps.unanswered(suggester, waiting) == [weak] and len(judged) == 1
    load(*[[QUESTION, "Yes, a parrot may travel in the cabin in its cage."]] * 3)
    assert coverage_gaps.unanswered(suggester, waiting) == [] and len(judged) == 2
