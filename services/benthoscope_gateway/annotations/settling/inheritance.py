"""Passes a verdict on one sighting on to the other sightings of its track.

A sighting's inherited verdict is a row with the origin TRACK, one for each agent at most. It
follows from her own verdicts, so unlike those it is replaced and deleted. Whatever she had said of
the sighting herself holds again once it is gone.

- A sighting that nobody has answered inherits whenever its track has an answer, unless it is
  too doubtful for an accept, or much clearer than the sighting that was rejected.
- One that has an answer changes only when she answers anew on a sighting that stood as it did. So
  linking never overwrites an answer.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Decision, Origin, RejectKind, Status
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.neighbours import circles_of, first_on_each_animal
from benthoscope_gateway.annotations.settling.consensus import consensus, is_deliberate
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among

# She may have rejected a poor view. A sighting that is this clear, and so much clearer than the
# rejected one, is shown to her after all.
_CLEAR, _CLEARER_BY = 0.4, 0.25

History = Mapping[int, Sequence[t.Verdict]]  # by region id, oldest first
# By region and agent: the verdict that a sighting is to follow, whatever it has had so far.
Following = Mapping[tuple[int, int], t.Verdict]


class State(NamedTuple):
    """How a region stands."""

    status: Status
    label_ids: frozenset[int]

    @classmethod
    def of(cls, region: t.Region) -> "State":
        return cls(region.status, frozenset(region.label_ids))


class _Said(NamedTuple):
    """An agent's answer on a sighting."""

    region: t.Region
    verdict: t.Verdict
    label_ids: Sequence[int]  # without tags, which describe one sighting

    @property
    def gist(self) -> tuple[Decision, frozenset[int]]:
        return self.verdict.decision, frozenset(self.label_ids)

    @property
    def is_stray(self) -> bool:
        """Whether it rejects a weak finding, which may be the one that does not belong."""
        return self.region.is_doubtful and self.verdict.decision == Decision.REJECT

    def columns(self) -> dict[str, Any]:
        names = "agent_id", "decision", "reject_kind", "level", "confidence", "overrules"
        return {name: getattr(self.verdict, name) for name in names} | {
            "label_ids": [*self.label_ids]
        }


@dataclass
class _Voice:
    """What one agent has on the sightings of one track, by their ids."""

    own: dict[int, _Said] = field(default_factory=dict)
    inherited: dict[int, _Said] = field(default_factory=dict)
    surplus: list[t.Verdict] = field(default_factory=list)  # inherited ones from before a merge

    def is_heir(self, region_id: int) -> bool:
        """Return whether an inherited verdict is the one that counts on a sighting."""
        own, inherited = self.own.get(region_id), self.inherited.get(region_id)
        if not (own and inherited):
            return inherited is not None
        is_only_left = own.verdict.reject_kind == RejectKind.LEFT_ON_PAGE
        return inherited.verdict.id > own.verdict.id or (
            is_only_left and inherited.verdict.decision == Decision.ACCEPT
        )

    def sources(self, overtaken: Collection[int]) -> list[_Said]:
        """Return the answers that the track's other sightings may take, oldest first."""
        own = [s for key, s in self.own.items() if not (self.is_heir(key) or key in overtaken)]
        if all(said.verdict.reject_kind == RejectKind.DUPLICATE for said in own):
            # The sighting that she answered has been deleted, or has left as a duplicate.
            own = [said for key, said in self.inherited.items() if self.is_heir(key)]
        answers = [s for s in own if s.verdict.decision != Decision.CLEAR and _speaks_for_all(s)]
        firm = [said for said in answers if is_deliberate(said.verdict) and not said.is_stray]
        return sorted(firm or answers, key=lambda said: said.verdict.id)


def _speaks_for_all(said: _Said) -> bool:
    """A reject of a duplicate is about that circle, and not about the animal."""
    if said.verdict.decision != Decision.REJECT:
        return True
    return not said.region.on_annotation and said.verdict.reject_kind != RejectKind.DUPLICATE


def followers(
    tracks: Sequence[Sequence[t.Region]], given: Sequence[t.Verdict], before: Mapping[int, State]
) -> Following:
    """Return the sightings that follow the verdicts which somebody has just given.

    The verdicts' own regions are settled, and `before` says how they stood until then.
    """
    latest, following = {verdict.region_id: verdict for verdict in given}, {}
    for track in tracks:
        for region in (each for each in track if each.id in latest):
            verdict, earlier = latest[region.id], before[region.id]
            # Taking back a drawing says nothing against the animal's other sightings.
            is_erased = verdict.decision == Decision.CLEAR and region.patch_key is None
            is_passing = verdict.reject_kind == RejectKind.LEFT_ON_PAGE
            said = _Said(region, verdict, ())
            if is_erased or is_passing or said.is_stray or not _speaks_for_all(said):
                continue
            for other in track if earlier != State.of(region) else ():
                if other.id not in latest and State.of(other) == earlier:
                    following[other.id, verdict.agent_id] = verdict
    return following


def pass_on(
    session: Session,
    tracks: Sequence[Sequence[t.Region]],
    history: History,
    following: Following,
    taxonomy: Taxonomy,
) -> set[int]:
    """Bring the tracks' inherited verdicts up to date, and return the regions to settle."""
    outdated: list[t.Verdict] = []
    new: list[tuple[t.Region, _Said, _Said | None]] = []
    for track in tracks:
        voices = _voices(track, history, taxonomy)
        answered = {
            key
            for voice in voices.values()
            for key, said in voice.own.items()
            if said.verdict.decision != Decision.CLEAR
        }
        for agent_id, voice in voices.items():
            sources = voice.sources({r.id for r in track if (r.id, agent_id) in following})
            outdated += voice.surplus
            for region in track:
                had = voice.inherited.get(region.id)
                if leader := following.get((region.id, agent_id)):
                    due = _when_told(region, voice, voice.own[leader.region_id], sources)
                elif voice.is_heir(region.id) or region.id not in answered:
                    due = _by_itself(region, voice, sources)
                else:
                    due = None
                if had and due and voice.is_heir(region.id) and had.columns() == due.columns():
                    continue
                outdated += [had.verdict] if had else []
                new += [(region, due, had)] if due else []
    rows = [*_rows(new)]
    if outdated:
        doomed = delete(t.Verdict).where(among(t.Verdict.id, (each.id for each in outdated)))
        session.execute(doomed, execution_options={"synchronize_session": False})
        for verdict in outdated:  # SQLite may give their ids to the new rows.
            session.expunge(verdict)
    insert_rows(session, t.Verdict, rows, origin=Origin.TRACK)
    return {verdict.region_id for verdict in outdated} | {row["region_id"] for row in rows}


def _voices(track: Sequence[t.Region], history: History, taxonomy: Taxonomy) -> dict[int, _Voice]:
    """Return them by agent. A check in bulk accepts each sighting itself, and takes each back."""
    voices = defaultdict[int, _Voice](_Voice)
    for region in track:
        own = defaultdict(list)
        for verdict in history.get(region.id, ()):
            if verdict.origin == Origin.TRACK:
                voice, labels = voices[verdict.agent_id], map(taxonomy.valid, verdict.label_ids)
                if earlier := voice.inherited.get(region.id):
                    voice.surplus.append(earlier.verdict)
                voice.inherited[region.id] = _Said(region, verdict, [*labels])
            elif verdict.origin != Origin.BULK:
                own[verdict.agent_id].append(verdict)
        for agent_id, verdicts in own.items():
            outcome = consensus(verdicts, taxonomy)
            latest = outcome.opinions[0] if outcome.opinions else verdicts[-1]
            voices[agent_id].own[region.id] = _Said(region, latest, outcome.label_ids)
    return voices


def _when_told(
    region: t.Region, voice: _Voice, leader: _Said, sources: Sequence[_Said]
) -> _Said | None:
    """Return what a sighting inherits from a verdict that has just been given."""
    own = voice.own.get(region.id)
    is_unseen = region.status == Status.UNREVIEWED or (region.is_inherited and not own)
    if is_unseen and region.status != Status.ACCEPTED and not _may_inherit(region, leader):
        return _by_itself(region, voice, sources) if voice.is_heir(region.id) else None
    if own and own.gist == leader.gist:
        return None
    return leader if own or leader.verdict.decision != Decision.CLEAR else None


def _by_itself(region: t.Region, voice: _Voice, sources: Sequence[_Said]) -> _Said | None:
    """Return what a sighting inherits from the way that its track stands."""
    had = voice.inherited.get(region.id) if voice.is_heir(region.id) else None
    if had and had.verdict.decision == Decision.CLEAR and not sources:
        return had
    if had and (same := [said for said in sources if said.gist == had.gist]):
        is_hasty = same[-1].verdict.reject_kind == RejectKind.LEFT_ON_PAGE
        return None if is_hasty and _is_clearer(region, same[-1].region) else same[-1]
    labelled = [said for said in sources if said.label_ids]
    agree = len({said.verdict.decision for said in sources}) == 1
    if not agree or len({said.gist for said in labelled}) > 1:
        return None
    source = (labelled or sources)[-1]
    keeps_its_decision = had and had.verdict.decision == source.verdict.decision
    return source if keeps_its_decision or _may_inherit(region, source) else None


def _may_inherit(region: t.Region, source: _Said) -> bool:
    """A drawing that has no answer was taken back by its author."""
    is_erased = region.patch_key is None and region.status == Status.UNREVIEWED
    if is_erased or region.on_annotation:
        return False
    if source.verdict.decision == Decision.REJECT:
        return not _is_clearer(region, source.region)
    return not region.is_doubtful


def _is_clearer(region: t.Region, rejected: t.Region) -> bool:
    return region.clarity >= max(_CLEAR, rejected.clarity + _CLEARER_BY)


def _rows(new: Sequence[tuple[t.Region, _Said, _Said | None]]) -> Iterator[dict[str, Any]]:
    """Yield the verdicts' rows. Of two sightings on one animal, only one becomes an annotation."""
    joining = {
        region.id: region
        for region, said, _ in new
        if said.verdict.decision == Decision.ACCEPT and region.status != Status.ACCEPTED
    }
    ranked = sorted(joining.values(), key=lambda region: (-region.clarity, region.id))
    repeats = joining.keys() - {ranked[i].id for i in first_on_each_animal(circles_of(ranked))}
    prefix = f"track-{unique_name()}"
    for region, said, had in new:
        if region.id not in repeats:
            # It dates from when she first said so, since the queue asks what was known when.
            is_same = had is not None and had.verdict.decision == said.verdict.decision
            yield said.columns() | {
                "volume_id": said.verdict.volume_id,
                "region_id": region.id,
                "key": f"{prefix}-{region.id}",
                "created_at": (had if had and is_same else said).verdict.created_at,
            }


def disinherit(session: Session, parts: Sequence[Collection[int]]) -> set[int]:
    """Take each agent's verdicts back from those parts of a cut track that she has not answered.

    Return the regions to settle.
    """
    part_of = {region_id: index for index, part in enumerate(parts) for region_id in part}
    verdicts = session.scalars(select(t.Verdict).where(among(t.Verdict.region_id, part_of))).all()
    # By agent and region: whether her latest verdict there is her own.
    is_own = {
        (each.agent_id, each.region_id): each.origin != Origin.TRACK
        for each in sorted(verdicts, key=lambda each: each.id)
    }
    answered = {(agent, part_of[key]) for (agent, key), value in is_own.items() if value}
    agents = {agent for agent, _ in answered}
    orphans = [
        each
        for each in verdicts
        if each.origin == Origin.TRACK and each.agent_id in agents
        if (each.agent_id, part_of[each.region_id]) not in answered
    ]
    for verdict in orphans:
        session.delete(verdict)
    session.flush()
    return {verdict.region_id for verdict in orphans}
