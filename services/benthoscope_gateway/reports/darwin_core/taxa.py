"""The taxon in WoRMS under which each label is published."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy.orm import Session

from benthoscope.api.labels import WormsRecord
from benthoscope.errors import ConflictError, RemoteError
from benthoscope.labels.taxonomy import LabelKind, Taxonomy, listed
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.taxonomy import worms, worms_records

# Not Animalia, since an organism may as well be a seaweed or a bacterial mat.
BIOTA = WormsRecord(aphia_id=1, name="Biota")


class Taxon(NamedTuple):
    record: WormsRecord
    is_own: bool  # that of the label itself, and not of an ancestor


class Taxa:
    """A name is only ever one that WoRMS gave for the AphiaID."""

    def __init__(self, session: Session, project_id: int, taxonomy: Taxonomy) -> None:
        self._project_id, self._taxonomy = project_id, taxonomy
        self._records = worms_records.known_records(session, project_id)
        self._taxa: dict[int | None, Taxon] = {}

    def of(self, label: int | None) -> Taxon:
        """Return the label's taxon, or that of its nearest ancestor with a name from WoRMS."""
        if label not in self._taxa:
            named = (
                Taxon(self._records[aphia_id], is_own=tied == label)
                for tied, aphia_id in self._tied(label)
                if aphia_id in self._records
            )
            self._taxa[label] = next(named, Taxon(BIOTA, is_own=False))
        return self._taxa[label]

    def could_be(self, seen: int | None, label: int) -> bool:
        """Return whether what has the label `seen`, or none, could show that `label` is present."""
        if seen is None or self._taxonomy.are_related(seen, label):
            return True
        if self._taxonomy.kind(seen) not in (LabelKind.ORGANISM, None):
            return False
        return self.of(seen).record.is_related_to(self.of(label).record)

    def look_up(self, backends: Backends, labels: Iterable[int | None]) -> list[str]:
        """Ask WoRMS for the names that those labels lack. Return notes on any that remain so."""
        nearest = (tied for label in labels for tied in self._tied(label)[:1])
        lacking = {
            aphia_id: self._taxonomy.name(label)
            for label, aphia_id in nearest
            if aphia_id not in self._records
        }
        if not lacking:
            return []
        names = listed(sorted(f"{name} ({aphia_id})" for aphia_id, name in lacking.items()))
        if backends.settings.worms_url == "off":
            return [
                "Look-ups in WoRMS are turned off on this server, so these labels are published "
                f"under a coarser taxon than that of their AphiaID: {names}"
            ]
        try:
            self._fetch(backends, lacking)
        except RemoteError as error:
            raise RemoteError(
                "WoRMS cannot be reached, and is needed once for the scientific names of these "
                f"labels: {names}. Try again when there is a network"
            ) from error
        if unknown := [f"{name} ({k})" for k, name in lacking.items() if k not in self._records]:
            raise ConflictError(
                f"WoRMS has no taxon with the AphiaID of these labels: {listed(sorted(unknown))}. "
                "Correct it on the Labels page"
            )
        return []

    def _fetch(self, backends: Backends, aphia_ids: Collection[int]) -> None:
        self._taxa.clear()
        with worms.connect(backends.settings) as register:
            for record in filter(None, map(register.record, aphia_ids)):
                self._records[record.aphia_id] = record
                # One by one, so that a poor link gets further with each attempt.
                with backends.db.writing() as session:
                    worms_records.remember(session, self._project_id, [record])

    def _tied(self, label: int | None) -> list[tuple[int, int]]:
        """Return the label and its ancestors that have an AphiaID, each with that id."""
        nodes = (self._taxonomy.nodes[k] for k in self._taxonomy.lineage(label)) if label else ()
        return [(node.id, node.aphia_id) for node in nodes if node.aphia_id]
