"""The commands that ask the engine for suggestions, or for a reply at another tone."""

import time
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from engine.records import EngineError, Suggestions
from suggest_app.cli.terminal import AsJson, open_workspace, progress_bar, say_either, tell
from suggest_app.errors import UserError
from suggest_app.formatting import one_line

if TYPE_CHECKING:
    from suggest_app.workflows.suggesting import Suggester
    from suggest_app.workspace import Workspace


Tone = Annotated[str, typer.Option(metavar="auto|-1..1", help="From deeply apologetic (-1) to cheerful (1).")]


def suggest(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What the customer wrote.")] = None,
    file: Annotated[Path | None, typer.Option(help='JSON Lines of {"id", "messages"}.')] = None,
    tone: Tone = "auto",
    say: Annotated[str, typer.Option(help='What the reply should do: "sorry, ask order no".')] = "",
    as_json: AsJson = False,
) -> None:
    """Suggest up to three replies to a message, or to each ticket in a file."""
    from suggest_app.workflows import conversations

    if (text is None) == (file is None):
        raise UserError("Give either the customer's text or --file.")
    wanted, workspace = parse_tone(tone), open_workspace(context)
    asked, failures = (
        conversations.from_file(workspace, file) if file else (conversations.from_text(text or ""), [])
    )
    for failure in failures:
        tell(failure)
    if asked:
        suggester = ready_suggester(workspace)
    for name, conversation in asked:
        start = time.perf_counter()
        found = suggester.suggest(conversation, wanted, say=say)
        milliseconds = (time.perf_counter() - start) * 1000
        say_either(as_json, _as_json(name, milliseconds, found), _as_text(name if file else None, found))
    if failures:
        raise typer.Exit(1)


def parse_tone(text: str) -> float | None:
    if text.strip().lower() == "auto":
        return None
    with suppress(ValueError):
        if -1 <= (tone := float(text)) <= 1:
            return tone
    raise UserError(f"{text!r} is not a tone. Give auto, or a number from -1 to 1.")


def ready_suggester(workspace: "Workspace") -> "Suggester":
    """Do the slow work of the first suggestion, with progress."""
    from suggest_app.workflows.models import fetch_encoder
    from suggest_app.workflows.suggesting import Suggester

    with progress_bar() as on_progress:
        fetch_encoder(workspace, on_progress)
        suggester = Suggester(workspace, on_progress)
        suggester.refresh()
    for notice in suggester.notices:
        tell(notice)
    return suggester


def _as_json(name: object, milliseconds: float, found: Suggestions) -> dict[str, object]:
    cards = [
        {
            "text": card.text,
            "source": card.source,
            "tone": round(card.tone, 2),
            "needs_check": card.needs_check,
        }
        for card in found.items
    ]
    similar = [{"ticket_id": each.conversation_id, "reply": each.reply} for each in found.similar]
    articles = [
        {"id": each.article_id, "title": each.title, "passage": each.text, "url": each.url}
        | {"internal": each.internal}
        for each in found.articles
    ]
    head = {"id": name, "ms": round(milliseconds, 2), "confident": found.confident}
    beside = {
        "similar": similar,
        "articles": articles,
        "language": found.language,
        "unanswered": _gaps(found),
        "intents": found.intents,
    }
    return head | {"concerns": found.concerns, "suggestions": cards} | beside


def _gaps(found: Suggestions) -> list[str]:
    """List the requests of a long mail that the first suggestion leaves unanswered."""
    return [each.text for each in found.letter.requests if not each.answers] if found.letter else []


def _as_text(name: object, found: Suggestions) -> str:
    lines = [] if name is None else [f"\nTicket {name}"]
    lines += [f"Take care: this mentions {concern}." for concern in found.concerns]
    lines += [] if found.confident else ["No good match."]
    lines += ["The team has no reusable reply in this language."] if found.lacks_language else []
    for position, card in enumerate(found.items, 1):
        check = ", check that it is true" if card.needs_check else ""
        text = indent(card.text, "   ").lstrip()
        lines.append(f"{position}. {text}\n   ({card.source}, tone {card.tone:+.1f}{check})")
        lines += [f"   Not answered: {one_line(each)}" for each in _gaps(found) if position == 1]
    for article in found.articles:
        lines.append(f"Article: {article.title} {'(internal)' if article.internal else article.url}".rstrip())
    return "\n".join(lines)


def rewrite(
    context: typer.Context,
    tone: Annotated[str, typer.Option(metavar="-1..1", help="From deeply apologetic (-1) to cheerful (1).")],
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="The reply.")] = None,
    file: Annotated[Path | None, typer.Option(help="A text file with one reply a line.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rewrite a reply at another tone, keeping what it says."""
    from suggest_app.workflows import assistance

    if (text is None) == (file is None):
        raise UserError("Give either the reply's text or --file.")
    if (wanted := parse_tone(tone)) is None:
        raise UserError("A rewrite needs a tone. Give a number from -1 to 1.")
    drafts = assistance.drafts_in(file) if file else [text or ""]
    suggester, refused = ready_suggester(open_workspace(context)), False
    for line, draft in enumerate(drafts, 1):
        try:
            found = assistance.rewrite(suggester, draft, wanted)
        except EngineError as error:
            found, refused = assistance.Rewrite(None, reason=str(error)), True
        if found.reason and (draft.strip() or not file):
            tell(f"Line {line}: {found.reason}" if file else found.reason)
        result = found.suggestion.text if found.suggestion else draft
        say_either(as_json, {"text": result, "changed": result != draft}, result)
    if refused:
        raise typer.Exit(1)
