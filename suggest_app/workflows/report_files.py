"""Writes a report as one web page that needs no other file and runs no script, and as a CSV beside it."""

import csv
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

from suggest_app.errors import UserError
from suggest_app.formatting import counted
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workflows import report
from suggest_app.workflows.export_formats import as_cell
from suggest_app.workflows.report import CHANCE, ENOUGH, MEASURES, Figure, Period, Report, Row
from suggest_app.workspace import Workspace

_COLUMNS = "by", "name", "first_day", "last_day", "measure", "value", "count", "replies"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1b23; background: #fff; max-width: 62em;
  margin: 2em auto; padding: 0 1.5em }
h1 { margin-bottom: 0 } h2 { margin: 1.8em 0 .4em; font-size: 1.15em } h3 { margin: 0; font-size: 1em }
small, .thin, .lead { color: #616577 } small { display: block; font-size: .82em; font-weight: 400 }
.cards { display: flex; flex-wrap: wrap; margin: 1.5em -.4em 0 }
.card { flex: 1 1 11em; margin: .4em; padding: 1em; border: 1px solid #e3e4ea; border-radius: 10px }
.card b { font-size: 2em } .card svg { display: block; width: 100%; height: 56px; margin: .6em 0 .2em }
table { width: 100%; border-collapse: collapse; table-layout: fixed } tr, .card { break-inside: avoid }
th, td { padding: .45em .5em; text-align: left; vertical-align: top; border-bottom: 1px solid #e3e4ea;
  overflow-wrap: anywhere }
.thin { font-style: italic; font-weight: 400 } dt { font-weight: 600; margin-top: .6em } dd { margin: 0 }
"""
_READING = {
    "What a change means": "The two periods differ in their tickets and staff as well, and agents choose "
    "when to use a suggestion. So a change does not show that suggestions caused it, and no figure here is "
    "time saved.",
    "Beyond chance": f"A Mann-Whitney test on the replies of the two periods gives p below {CHANCE}. Among "
    "many rows, one in twenty passes that by luck.",
    "Few": f"A figure on fewer than {ENOUGH} replies is marked so, and is not tested against chance.",
    "Topics": "Tickets are grouped by the words with which customers open them, and each group is named by "
    "its most telling words. The groups are found anew for each report.",
    "Replies": "Only replies sent or logged through Suggest count, and not imported history. Days are local.",
}


def write(workspace: Workspace, out: Path, period: Period) -> Path:
    """Write the page and the CSV, and return the CSV's path. Neither replaces a file until both are whole."""
    workspace.require_supervisor("write a report")
    out = out.expanduser().absolute()
    table = _check_destination(out)
    found = report.measure(workspace, period)
    with replacing(out) as page_draft, replacing(table) as table_draft:
        page_draft.write_text(_page(found), "utf-8")
        with table_draft.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows([_COLUMNS, *_records(found)])
    return table


def _check_destination(out: Path) -> Path:
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise UserError("The report is a web page. Name a file that ends in .html.")
    if not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent}. Name a file in a folder that exists.")
    if (table := out.with_suffix(".csv")).exists():
        with table.open("rb") as file:
            if ",".join(_COLUMNS).encode() not in file.readline(200):
                raise UserError(f"{table} is no report, and would be overwritten. Choose another name.")
    return table


def _records(found: Report) -> Iterator[tuple]:
    parts = [("week", _days(week), week, figures) for week, figures in found.weeks.items()]
    for by, rows in (("agent", found.agents), ("topic", found.topics), ("all", {"": found.overall})):
        for name, row in reversed(rows.items()):
            parts[:0] = [(by, name, found.period, row.now), (by, name, found.period.before, row.before)]
    for by, name, period, figures in parts:
        for each in figures:
            value = "" if each.value is None else round(each.value, 4)
            yield by, as_cell(name), *period, each.measure.key, value, len(each.values), each.replies


def _page(found: Report) -> str:
    now, before = (counted(figures[0].replies, "reply") for figures in found.overall)
    methods = {each.name: each.method for each in MEASURES} | _READING
    has_replies = any(figures[0].replies for figures in found.overall)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Suggest, {_days(found.period)}</title><style>{_STYLE}</style>
<h1>How the team used suggestions</h1>
<p class="lead">{_days(found.period)}: {now}. The period before, {_days(found.period.before)}: {before}.<br>
A change between them does not show its cause. Each figure's method is <a href="#method">at the end</a>.</p>
{_figures(found) if has_replies else "<p>No reply was sent through Suggest in either period.</p>"}
<h2 id="method">Method</h2>
<dl>{"".join(f"<dt>{name}</dt><dd>{text}</dd>" for name, text in methods.items())}</dl>
</html>
"""


def _figures(found: Report) -> str:
    cards = "".join(
        f'<div class="card"><h3>{now.measure.name}</h3>{_figure(now, before)}{_bars(found, place)}</div>'
        for place, (now, before) in enumerate(zip(*found.overall, strict=True))
    )
    weeks = {_days(week): Row(figures, []) for week, figures in reversed(found.weeks.items())}
    tables = _table("week", weeks), _table("topic", found.topics), _table("agent", found.agents)
    return "\n".join([f'<div class="cards">{cards}</div>', *tables])


def _table(by: str, rows: Mapping[str, Row]) -> str:
    lines = ["".join(f"<th>{name}</th>" for name in (by.capitalize(), *(each.name for each in MEASURES)))]
    for name, row in rows.items():
        cells = (f"<td>{_figure(each, *row.before[n : n + 1])}</td>" for n, each in enumerate(row.now))
        lines.append(f'<th scope="row">{escape(name)}</th>{"".join(cells)}')
    return f"<h2>By {by}</h2><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _figure(now: Figure, before: Figure | None = None) -> str:
    """Write a figure with its count, and what it was before."""
    value = "–" if now.value is None else now.measure.written(now.value)
    text = f"<b{'' if now.is_firm else ' class=thin'}>{value}</b><small>{_basis(now)}</small>"
    if not before or before.value is None:
        return text
    change = {None: "", False: "<br>within chance", True: "<br><strong>beyond chance</strong>"}[
        now.differs_from(before)
    ]
    return (
        f"{text}<small>was {before.measure.written(before.value)} on {len(before.values):,}{change}</small>"
    )


def _basis(figure: Figure) -> str:
    count, replies = len(figure.values), counted(figure.replies, "reply")
    basis = f"on {replies}" if count == figure.replies else f"on {count:,} of {replies}"
    return f"{basis} (few)" if count and not figure.is_firm else basis


def _bars(found: Report, place: int) -> str:
    """Draw a measure by week, from zero. A week with too few replies has no bar."""
    weeks = [(week, figures[place]) for week, figures in found.weeks.items()]
    if not (firm := {n: each.value or 0 for n, (_, each) in enumerate(weeks) if each.is_firm}):
        return ""
    top, bars = max(firm.values()) or 1, ""
    for n, value in firm.items():
        color, height = (
            "#5457d6" if weeks[n][0].first >= found.period.first else "#cbcdd8",
            max(1, 56 * value / top),
        )
        tip = f"<title>{_days(weeks[n][0])}: {MEASURES[place].written(value)}</title>"
        shape = f'x="{10 * n + 1}" y="{56 - height:.1f}" width="8" height="{height:.1f}"'
        bars += f'<rect {shape} fill="{color}">{tip}</rect>'
    box = f'viewBox="0 0 {10 * len(weeks)} 56" preserveAspectRatio="none" role="img" aria-label="By week"'
    return f"<svg {box}>{bars}</svg><small>By week; grey is before</small>"


def _days(period: Period) -> str:
    first, last = period
    return f"{first.day} {first:%b}{f' {first.year}' * (first.year != last.year)} to {last.day} {last:%b %Y}"
