"""Defines the commands that write files for others to read: `export` and `report`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from suggest_app.cli.terminal import open_workspace, say, tell
from suggest_app.formatting import counted
from suggest_app.workflows.export_formats import Format, as_written

DAY = ["%Y-%m-%d"]


def export(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The file to write.")],
    format: Annotated[
        Format | None, typer.Option(help="Default: csv for a .csv file, else messages.")
    ] = None,
    include_history: Annotated[bool, typer.Option("--include-history", help="Add imported replies.")] = False,
    since_last: Annotated[
        bool, typer.Option("--since-last", help="Only what is new in this format.")
    ] = False,
    keep_personal: Annotated[
        bool, typer.Option("--keep-personal", help="No slots for names or numbers.")
    ] = False,
    validation: Annotated[
        float, typer.Option(metavar="SHARE", help="Set conversations apart, such as 0.1.")
    ] = 0,
    agent: Annotated[str, typer.Option(help="Only this agent's replies.")] = "",
    first_day: Annotated[datetime | None, typer.Option("--from", formats=DAY, help="The first day.")] = None,
    last_day: Annotated[datetime | None, typer.Option("--to", formats=DAY, help="The last day.")] = None,
    tone: Annotated[
        Literal["apologetic", "neutral", "cheerful"] | None, typer.Option(help="Only this tone.")
    ] = None,
    outcome: Annotated[
        Literal["unchanged", "edited", "own"] | None, typer.Option(help="Only such replies.")
    ] = None,
    model: Annotated[str, typer.Option(help="Only replies written beside this model.")] = "",
    text: Annotated[str, typer.Option(help="Only tickets with these words.")] = "",
    preview: Annotated[bool, typer.Option("--preview", help="Print the first pairs; write nothing.")] = False,
) -> None:
    """Write the replies approved in review to a file, with slots for personal details."""
    from store.filters import Filter
    from suggest_app.workflows import export
    from suggest_app.workflows.export import ExportOptions
    from suggest_app.workflows.masked_library import MaskedLibrary

    first, last = (moment.date() if moment else None for moment in (first_day, last_day))
    chosen = Filter(agent, first, last, tone or "", outcome or "", model, text)
    format = format or (Format.CSV if out.suffix.lower() == ".csv" else Format.MESSAGES)
    options = ExportOptions(format, chosen, include_history, since_last, keep_personal, validation)
    masked = MaskedLibrary(open_workspace(context))
    if preview:
        found = export.preview(masked, options)
        say(as_written(found.pairs, format))
        tell(f"Would export {counted(sum(found.counts.values()), 'pair')}.")
        return
    for file in export.export(masked, out, options)["files"]:
        tell(f"Exported {counted(file['count'], 'pair')} to {out.with_name(file['name'])}.")


def report(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(metavar="OUT.html", help="The page to write.")],
    days: Annotated[int, typer.Option(help="The length of the period.")] = 28,
    last_day: Annotated[
        datetime | None, typer.Option("--to", formats=DAY, help="Its last day. Default: today.")
    ] = None,
) -> None:
    """Write a page for a manager on how suggestions were used, and a CSV beside it."""
    from suggest_app.workflows import report_files
    from suggest_app.workflows.report import period_of

    period = period_of(days, last_day.date() if last_day else None)
    tell(f"Wrote {out} and {report_files.write(open_workspace(context), out, period).name}.")
