"""Opens what release 0.1.0 (commit 8827b42) stored, and finds all of it.

That release wrote every file in the folder `0.1.0`. Never write them again: add a folder for a later one.
They hold one made-up shop: 48 conversations of the demo, five mails, an erased customer, two reviewed
replies, a note, drafts, a macro and a trained model. The model began from a tiny starter, to stay small.

- `sqlite-workspace.zip` is the workspace's folder.
- `postgresql-workspace.zip` is that folder after `team move`, without its copies of the model and the
  attachment, and with the database as `pg_dump --inserts` wrote it.
- The two backups are from before and after the move.
- `listings.json` is what that release's commands printed, and its number of rows in each table.
"""

import json
import re
from dataclasses import astuple
from pathlib import Path
from zipfile import ZipFile

import pytest

from store.database import copying
from suggest_app.channels.mail.leases import Station
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.importers.roster import Team
from suggest_app.ui.desk.page import DeskLayout
from suggest_app.ui.main_window import Appearance
from suggest_app.workflows import backup, queue, shared_files, tickets
from suggest_app.workflows.spelling import Dictionary
from suggest_app.workspace import Profile, Workspace
from tests.postgres import FOUNDER

RELEASE = Path(__file__).parent / "0.1.0"
LISTINGS = json.loads((RELEASE / "listings.json").read_bytes())
IDS = {ticket["subject"]: ticket["id"] for ticket in LISTINGS["tickets"]}
ERASED_MAIL = (
    b"From: Eve Gone <eve@example.org>\nTo: help@shop.example\nSubject: Forget me\n"
    b"Message-ID: <4@example.org>\nDate: Mon, 02 Nov 2026 09:04:00 +0000\n\nPlease delete my account.\n"
)


@pytest.mark.on_both
class TestAWorkspace:
    @pytest.fixture
    def workspace(self, request, database_kind, tmp_path):
        with ZipFile(RELEASE / f"{database_kind}-workspace.zip") as archive:
            archive.extractall(folder := tmp_path / "workspace")
        if database_kind == "postgresql":
            url = load_dump(request.getfixturevalue("postgres"), folder / "database.sql")
            settings = folder / "settings" / "teamdatabase.json"
            settings.write_text(json.dumps(json.loads(settings.read_bytes()) | {"url": url}))
        with Workspace(folder) as opened:
            yield opened

    def test_it_opens_whole_and_work_goes_on(self, workspace, cli, database_kind, tmp_path):
        assert workspace.database.is_shared == (database_kind == "postgresql")
        assert_data_is_whole(workspace, cli, tmp_path)
        assert_settings_are_whole(workspace)
        assert tickets.read(workspace, IDS["Stove"]).draft.text == "Typed just before a crash"

        suggested = cli("suggest", "Where is my parcel?", "--json")
        assert suggested.code == 0 and "damaged" not in suggested.err
        assert cli("reply", IDS["Stove"], "--text", "Try another canister.").code == 0
        assert cli("log", "--json").rows[-1]["text"] == "Try another canister."


@pytest.mark.parametrize(
    ("made_on", "database_kind"), [("sqlite", "sqlite"), ("sqlite", "postgresql"), ("postgresql", "sqlite")]
)
def test_a_backup_is_restored_whole(workspace, cli, made_on, tmp_path):
    backup.restore(workspace.folder, RELEASE / f"{made_on}-backup.zip")
    if workspace.database.is_shared:  # a team's machine keeps its own settings
        workspace.save(Profile("Noor"))
    else:
        assert_settings_are_whole(workspace)
    assert_data_is_whole(workspace, cli, tmp_path)


def load_dump(postgres, path):
    """Returns the URL of a new database. A dump lacks the roles, which belong to the whole server."""
    dump, url = path.read_bytes().decode(), postgres.empty_database()
    team = re.search(r"(suggest_\w+)_supervisor", dump)[1]
    postgres.execute(f"CREATE ROLE {team}_agent; CREATE ROLE {team}_supervisor ROLE {FOUNDER}")
    postgres.execute(dump, url.rpartition("/")[2])
    return url


def as_released(today, released):
    """Returns today's value without the fields that later releases added."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: as_released(today.get(key, "missing"), value) for key, value in released.items()}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(as_released, today, released))
    return today


def assert_data_is_whole(workspace, cli, tmp_path):
    with workspace.database.read() as connection:
        rows = copying.counts(connection)
    assert {table: count for table, count in LISTINGS["rows"].items() if rows[table] < count} == {}
    for command in ("tickets", "log", "imports", "models"):
        assert as_released(cli(command, "--json").rows, LISTINGS[command]) == LISTINGS[command]
    assert cli("check").code == 0

    tent = tickets.read(workspace, IDS["Torn tent"])
    question, note = tent.messages
    assert (tent.entry.customer_name, tent.route.to) == ("Zoë Marsh", ("zoe@example.org",))
    assert (note.kind, note.text) == ("note", "Ask the warehouse.")
    assert (tent.draft.text, tent.draft.note, tent.draft.tone) == ("Dear Zoë, we", "Half a note", -0.5)
    assert tent.flagged == (tent.draft.picked.text,) == ("Your parcel is on its way.",)
    [photo] = question.files
    assert shared_files.attachment(workspace, photo.digest).read_bytes() == b"a made-up photo"
    [macro] = tickets.filled_macros(workspace, tent.conversation)
    assert (macro.title, macro.text) == ("Opening hours", "We are open from nine to five.")
    assert [entry.id for entry in queue.listing(workspace, "open", "zoe marsh", 9)] == [tent.id]

    (mail := tmp_path / "erased.eml").write_bytes(ERASED_MAIL)
    [counts] = cli("import", mail, "--as", "tickets", "--json").rows
    assert (counts["added"], counts["skipped"]) == (0, 1)


def assert_settings_are_whole(workspace):
    """A settings file is named after its class, so a renamed class would lose it in silence."""
    mail = workspace.load(MailSettings)
    assert (mail.address, mail.smtp_host) == ("help@shop.example", "smtp.shop.example")
    assert workspace.load(Profile) == Profile("Noor", "Noor at the made-up shop")
    stored = {
        Appearance: "dark",
        DeskLayout: [[300, 900]],
        Dictionary: ["zipwick"],
        Station: "front-desk",
        Team: ["noor@shop.example"],
    }
    assert {kind: astuple(workspace.load(kind))[0] for kind in stored} == stored
