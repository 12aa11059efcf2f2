"""The tracks and shapes of regions that both copies of a volume have."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from sqlalchemy.orm import Session

from benthoscope_gateway.archives.merging import refits, tracks
from benthoscope_gateway.archives.merging.destination import (
    REGIONS_A_BATCH,
    ROWS_A_BATCH,
    Destination,
)
from benthoscope_gateway.archives.merging.settling import lock_regions
from benthoscope_gateway.archives.translation import Translator
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import update_rows


class RegionMerger:
    def __init__(
        self,
        source: Session,
        destination: Destination,
        translator: Translator,
        theirs: t.Volume,
        is_old: bool,
    ) -> None:
        self._source, self._destination, self._translator = source, destination, translator
        self._theirs, self._is_old = theirs, is_old
        self._volume_id = translator.ids[t.Volume][theirs.id] or 0
        self._project_id = translator.ids[t.Project][theirs.project_id] or 0
        # By the archive's ids: the regions that were here, and those that join a track here.
        self.known: Collection[int] = ()
        self._tracked: Collection[int] = ()

    def follow(self, matches: dict[int, int]) -> None:
        """Give our regions the archive's tracks and shapes. `matches` maps its ids to ours."""
        self.known = matches.keys()
        self._join_tracks(matches)
        self._follow_refits(matches)

    def mend_tracks(self) -> None:
        """Call it once all verdicts are in."""
        regions, agents = (self._translator.ids[table] for table in (t.Region, t.Agent))
        overridden = defaultdict(list)
        for key, agent_id in tracks.overridden_in(self._source, self._theirs.id):
            if (own_id := regions.get(key)) and (own_agent_id := agents.get(agent_id)):
                overridden[own_id].append(own_agent_id)
        changed = {*overridden, *filter(None, map(regions.get, self._tracked))}
        for region_ids in () if self._is_old else batched(sorted(changed), REGIONS_A_BATCH):
            with self._destination.writing() as session:
                taxonomy = lock_regions(session, self._project_id, region_ids)
                tracks.mend(session, region_ids, overridden, taxonomy)

    def _follow_refits(self, matches: dict[int, int]) -> None:
        for pairs in () if self._is_old else batched(matches.items(), ROWS_A_BATCH):
            with self._destination.reading() as session:
                refitted = refits.refitted_there(self._source, session, dict(pairs))
            if refitted:
                with self._destination.writing() as session:
                    lock_regions(session, self._project_id, refitted.keys())
                    key_for = partial(self._translator.key_for, volume=self._theirs)
                    refits.take_shapes(session, refitted, key_for)

    def _join_tracks(self, matches: dict[int, int]) -> None:
        """Each import renames tracks, but one animal's sightings must stay one track."""
        sightings = tracks.sightings_in(self._source, self._theirs.id)
        theirs = {matches[key]: each for key, each in sightings.items() if key in matches}
        with self._destination.reading() as session:
            ours = tracks.sightings_in(session, self._volume_id)
        if later := tracks.arranged_later(ours, theirs):
            with self._destination.writing() as session:
                taxonomy = lock_regions(session, self._project_id, later)
                tracks.rearrange(session, {key: theirs[key] for key in later}, taxonomy)
                ours = tracks.sightings_in(session, self._volume_id)
        self._translator.tracks |= {
            each.track: ours[key].track for key, each in theirs.items() if key in ours
        }
        joining = set() if self._is_old else theirs.keys() - ours.keys()
        self._tracked = {key for key in sightings if key not in matches or matches[key] in joining}
        for region_ids in batched(joining, ROWS_A_BATCH):
            rows = {
                key: tracks.columns_of(
                    theirs[key], self._translator.track_for(theirs[key].track, self._theirs)
                )
                for key in region_ids
            }
            with self._destination.writing() as session:
                lock_regions(session, self._project_id, region_ids)
                update_rows(session, t.Region, rows)
