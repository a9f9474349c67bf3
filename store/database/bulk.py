"""Sends statements with thousands of values straight to the driver, as SQLAlchemy is slow on each value."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import Connection, Row, Table

_ROWS = 500  # in one INSERT, which is far faster than `executemany`
_VALUES = 10_000  # in one IN list: SQLite allows 32,766


def insert_rows(
    connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Insert rows whose values are as the database holds them: times in Unix seconds, JSON as text."""
    target = f"{table} ({', '.join(map(connection.dialect.identifier_preparer.quote, columns))})"
    cursor = connection.connection.cursor()
    try:
        if connection.dialect.name == "sqlite":
            placeholders = ",".join("?" * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({placeholders})", rows)  # type: ignore[arg-type]
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
    finally:
        cursor.close()


def insert_flat(connection: Connection, table: Table, columns: Sequence[str], values: list[object]) -> None:
    """Insert rows that lie end to end in `values`, which is used up. After an error, roll back."""
    if not values:
        return
    if connection.dialect.name != "sqlite":
        insert_rows(connection, table.name, columns, zip(*[iter(values)] * len(columns), strict=True))
        return
    columns = _drop_null_columns(columns, values)
    # With OR FAIL and no function, SQLite keeps no journal from which to take back half a statement.
    into, row = f"INSERT OR FAIL INTO {table.name} ({','.join(columns)})", f"({','.join('?' * len(columns))})"
    for start in range(0, len(values), step := _ROWS * len(columns)):
        some = tuple(values[start : start + step])
        connection.exec_driver_sql(f"{into} VALUES {','.join([row] * (len(some) // len(columns)))}", some)


def _drop_null_columns(columns: Sequence[str], values: list[object]) -> list[str]:
    """Take out the columns that are all None, which is several times slower to bind than other values."""
    kept = list(columns)
    for place in reversed(range(len(kept))):
        if values[place] is None and set(values[place :: len(kept)]) == {None}:
            del values[place :: len(kept)], kept[place]
    return kept


def select_in(
    connection: Connection, query: str, values: Collection[str] | Collection[int], *first: str
) -> Iterator[Row]:
    """Run `query` on batches of values. It holds a `?` for each of `first`, then `IN ({})` for them."""
    listed = list(values)
    for start in range(0, len(listed), _VALUES):
        some = listed[start : start + _VALUES]
        if connection.dialect.name == "sqlite":
            yield from connection.exec_driver_sql(query.format(",".join("?" * len(some))), (*first, *some))
        else:
            yield from connection.exec_driver_sql(
                query.replace("?", "%s").replace("IN ({})", "= ANY(%s)"), (*first, some)
            )
