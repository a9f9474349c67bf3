import json

import pytest

from store import examples
from store.schema import messages, tickets
from suggest_app.workflows import importing


class Desk:
    """Writes files, imports them, and says what the workspace then holds."""

    def __init__(self, workspace, folder):
        self.workspace, self.folder = workspace, folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict | list):
            content = json.dumps(content, indent=1)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def load(self, name, content=None, as_="history", **options):
        path = self.folder / name if content is None else self.write(name, content)
        return importing.import_paths(self.workspace, [path], as_, **options)

    def rows(self, table):
        with self.workspace.database.read() as connection:
            order = [table.c.sent_at, table.c.id] if table is messages else [table.c.id]
            return connection.execute(table.select().order_by(*order)).all()

    @property
    def tickets(self):
        return self.rows(tickets)

    @property
    def messages(self):
        return self.rows(messages)

    @property
    def threads(self):
        said = self.messages
        return [[one.text for one in said if one.ticket_id == ticket.id] for ticket in self.tickets]

    @property
    def approved(self):
        with self.workspace.database.read() as connection:
            return list(examples.approved(connection))

    @property
    def pairs(self):
        return [(example.context[-1].content, example.text) for example in self.approved]

    @staticmethod
    def line(id, *texts, **more):
        """A native line in which the customer and the team speak by turns."""
        said = [{"role": ("user", "assistant")[turn % 2], "content": text} for turn, text in enumerate(texts)]
        return json.dumps({"messages": said, **({"id": id} if id else {}), **more}) + "\n"


@pytest.fixture
def desk(workspace, tmp_path):
    return Desk(workspace, tmp_path / "files")
