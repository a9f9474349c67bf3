"""Stores attachments and models inside the database, which is how they reach the other machines."""

from collections.abc import Iterator
from functools import partial
from hashlib import file_digest
from pathlib import Path

from sqlalchemy import Connection, exists, select

from store.schema import attachment_contents, attachments, model_files

PIECE_BYTES = 4_000_000

_contents, _files = attachment_contents.c, model_files.c


def digest_of(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def put_attachment(connection: Connection, digest: str, content: bytes) -> None:
    """Store an attachment's bytes once. SQLite serves no other machine, so there it does nothing."""
    is_there = select(exists().where(_contents.digest == digest))
    if connection.dialect.name != "sqlite" and not connection.scalar(is_there):
        connection.execute(attachment_contents.insert().values(digest=digest, content=content))


def attachment(connection: Connection, digest: str) -> bytes | None:
    return connection.scalar(select(_contents.content).where(_contents.digest == digest))


def attachments_in_use(connection: Connection) -> set[str]:
    return set(connection.scalars(select(attachments.c.digest).where(attachments.c.digest.is_not(None))))


def attachments_kept(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_contents.digest)))


def drop_unused_attachments(connection: Connection) -> None:
    is_used = exists().where(attachments.c.digest == _contents.digest)
    connection.execute(attachment_contents.delete().where(~is_used))


def put_model_file(connection: Connection, model_id: str, path: Path) -> None:
    insert = model_files.insert().values(model_id=model_id, name=path.name, digest=digest_of(path))
    with path.open("rb") as file:
        for piece, content in enumerate(iter(partial(file.read, PIECE_BYTES), b"")):
            connection.execute(insert, {"piece": piece, "content": content})


def model_digests(connection: Connection, model_id: str) -> dict[str, str]:
    """Return the hash of each of a model's files by name, or nothing if the database does not hold them."""
    rows = connection.execute(select(_files.name, _files.digest).where(_files.model_id == model_id))
    return {row.name: row.digest for row in rows}


def model_pieces(connection: Connection, model_id: str, name: str) -> Iterator[bytes]:
    query = select(_files.content).filter_by(model_id=model_id, name=name).order_by(_files.piece)
    with connection.execute(query.execution_options(yield_per=1)) as rows:
        yield from rows.scalars()
