"""Who has changed a row, judged by the common ancestor of two copies of a volume.

What only one side has changed since then takes that change. Where both have changed the same
thing, ours stays, and the user is told.
"""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy.orm import Session

from benthoscope_gateway.archives import layout, snapshots
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.archives.opening import OpenArchive
from benthoscope_gateway.archives.rules import Life, column_groups, rule_for
from benthoscope_gateway.archives.snapshots import Fingerprint, entry_of, fingerprint_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base


class Ancestry:
    def __init__(
        self, archive: OpenArchive, their_id: int, session: Session, our_id: int, was_here: bool
    ) -> None:
        """The ids are those of the volume, in the archive and here."""
        # We have had all that an old archive says, so it changes and revives nothing.
        self.is_old = was_here and archive.snapshot in snapshots.names_of(session, our_id)
        lineage = snapshots.names_of(archive.records, their_id)
        self._ancestor = snapshots.common_ancestor(session, our_id, lineage)
        self._state: snapshots.State = defaultdict(dict)

    def before(self, table: type[Base], row: Row) -> Fingerprint | None:
        """Return the row's fingerprint in the common ancestor, if it was there."""
        return self._ancestor.get(table.__tablename__, {}).get(entry_of(table, row))

    def note(self, table: type[Base], ours: Row, theirs: Row) -> None:
        """Note the archive's state of a row, which is the common ancestor of the next merge."""
        if rule_for(table).life != Life.FIXED:
            self._state[table.__tablename__][entry_of(table, ours)] = fingerprint_of(table, theirs)

    def deleted_there(self, table: type[Base]) -> set[str]:
        """Return the ancestor's entries that the archive lacks, once its rows have been noted."""
        name = table.__tablename__
        return self._ancestor.get(name, {}).keys() - self._state[name].keys()

    def compare(
        self, table: type[Base], ours: Row, theirs: Row
    ) -> tuple[Row, list[tuple[str, ...]]]:
        """Return the values to take from the archive, and the columns that both have changed."""
        rule = rule_for(table)
        is_ahead = bool(rule.is_ahead and rule.is_ahead(ours, theirs))
        here, there = fingerprint_of(table, ours), fingerprint_of(table, theirs)
        before = self.before(table, ours) or {}
        values: Row = {}
        clashes = []
        for group in column_groups(table):
            differing = [name for name in group if here.get(name) != there.get(name)]
            is_changed_here = any(here.get(name) != before.get(name) for name in differing)
            is_changed_there = any(there.get(name) != before.get(name) for name in differing)
            if rule.life == Life.FIXED:
                if is_ahead:
                    values |= {name: theirs[name] for name in group}
            elif is_changed_there and (is_ahead or not is_changed_here):
                values |= {name: theirs[name] for name in differing + authors_in(table, group)}
            elif is_changed_there:
                clashes.append(tuple(differing))
        return values, clashes

    def packed_state(self) -> bytes | None:
        """Return the archive's state, as the next merge's common ancestor. An old one has none."""
        return None if self.is_old else snapshots.pack(self._state)


def authors_in(table: type[Base], columns: Sequence[str]) -> list[str]:
    references = layout.references(table)
    return [name for name in columns if references.get(name) is t.Agent]
