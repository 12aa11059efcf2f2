"""Making, reading and editing project archives."""

import io
import sqlite3
import zipfile
from contextlib import closing


def archived(client, **options):
    client.archive_to(file := io.BytesIO(), **options)
    return file.getvalue()


def members(data):
    return zipfile.ZipFile(io.BytesIO(data))


def rewritten(data, tmp_path, statement, more=()):
    """With the SQL statement run on its records, and with `more` members."""
    out = io.BytesIO()
    with members(data) as old, zipfile.ZipFile(out, "w") as new:
        with closing(sqlite3.connect(old.extract("records.sqlite", tmp_path))) as records:
            records.executescript(statement)
        new.write(tmp_path / "records.sqlite", "records.sqlite")
        for name in old.namelist():
            if name != "records.sqlite":
                new.writestr(name, old.read(name))
        for name in more:
            new.writestr(name, "x")
    return out.getvalue()


def row_counts(data, tmp_path):
    """By table, for those that have any."""
    with closing(sqlite3.connect(members(data).extract("records.sqlite", tmp_path))) as records:
        tables = records.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"
        ).fetchall()
        counts = {n: records.execute(f"SELECT count(*) FROM {n}").fetchone()[0] for (n,) in tables}
    return {name: count for name, count in counts.items() if count}
