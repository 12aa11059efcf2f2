"""Stores verdicts, a batch at a time, and brings their regions up to date."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import dropwhile
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, NewVerdict, RejectKind, Status, VerdictBatch
from benthoscope.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    LossError,
    NotFoundError,
)
from benthoscope.geometry.circles import Circle, check_within
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope.wording import counted
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.describing.tags import forget_removals, kept_tags, settle_tags
from benthoscope_gateway.annotations.settling import inheritance, merges
from benthoscope_gateway.annotations.settling.consensus import consensus, is_deliberate
from benthoscope_gateway.annotations.settling.corrections import (
    apply_shaping,
    attempts_on,
    correction_columns,
    shaping_of,
    stated_placement,
)
from benthoscope_gateway.annotations.settling.pulled_copies import withdraw_pulled_copies
from benthoscope_gateway.annotations.sightings import in_tracks_of, tracks_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import lock_all
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.frames.unlinked import mark_unlinked
from benthoscope_gateway.http.access import Caller, get, visible
from benthoscope_gateway.labels.tree import lock_tree, require_allowed


def verdicts_by_region(session: Session, region_ids: Collection[int]) -> dict[int, list[t.Verdict]]:
    """Return each region's verdicts, oldest first."""
    grouped = defaultdict(list)
    query = select(t.Verdict).where(among(t.Verdict.region_id, region_ids)).order_by(t.Verdict.id)
    for verdict in session.scalars(query):
        grouped[verdict.region_id].append(verdict)
    return grouped


def submit(session: Session, caller: Caller, batch: VerdictBatch) -> list[t.Verdict]:
    """Store a batch and settle its regions. Return its verdicts, also those stored before.

    Those that give way to a colleague's answer, by `unless_answered_since`, are left out.
    """
    job = get(session, caller, t.Job, batch.job_id) if batch.job_id else None
    taxonomy = lock_tree(session, caller.project_id)
    added = _own_by_key(session, caller, {new.region_key for new in batch.verdicts})
    region_ids = {new.region_id for new in batch.verdicts} | {v.region_id for v in added.values()}
    images = _lock_images(session, caller, batch, region_ids)
    named = select(t.Region).where(t.Region.id.in_(region_ids - {None}))
    regions = {region.id: region for region in session.scalars(named) if region.image_id in images}
    by_key = added | _own_by_key(session, caller, {new.key for new in batch.verdicts})
    agent = session.get_one(t.Agent, caller.agent_id)
    is_person = agent.kind == AgentKind.PERSON
    may_rule = is_person and caller.role.includes(Role.ADMIN)
    has_circles = any(new.circle for new in batch.verdicts)
    has_conditions = any(new.unless_answered_since for new in batch.verdicts)
    needs_history = may_rule or has_circles or has_conditions or taxonomy.tags
    history = verdicts_by_region(session, regions if needs_history else ())
    attempts = attempts_on(session, regions) if has_circles else {}
    added_now = []

    for new in batch.verdicts:
        if new.overrule and not may_rule:
            raise ForbiddenError("Only a person who is an admin can overrule other verdicts")
        if new.region_key is not None:
            if new.region_key not in by_key:
                raise NotFoundError(f"You have given no verdict with the key {new.region_key}")
            new = new.model_copy(update={"region_id": by_key[new.region_key].region_id})
        if new.key in by_key:
            _require_repeat(session, new, by_key[new.key], taxonomy)
            continue
        for label_id in taxonomy.without_tags(new.label_ids):
            require_allowed(taxonomy, caller, label_id)
        region = _region_of(session, new, regions, images)
        if job and region.image.volume_id != job.volume_id:
            raise InvalidInputError(f"{region.image.filename} is not in the volume of job {job.id}")
        regions[region.id] = region
        earlier = history[region.id]
        if _is_answered_since(earlier, new.unless_answered_since, caller.agent_id):
            continue
        shaping = shaping_of(region, earlier, attempts.get(region.id, ()))
        verdict = t.Verdict(
            key=new.key,
            agent=agent,
            agent_id=caller.agent_id,
            job_id=batch.job_id,
            level=caller.level or new.level,
            volume_id=region.image.volume_id,
            region_id=region.id,
            **_answer(new),
            **correction_columns(new, shaping, is_person),
        )
        if new.decision == Decision.ACCEPT:
            forget_removals(session, region.id, new.label_ids, taxonomy)
            verdict.label_ids = [*verdict.label_ids, *kept_tags(earlier, verdict, taxonomy)]
        session.add(verdict)
        by_key[new.key] = verdict
        added_now.append(verdict)
        history[region.id] = [*earlier, verdict]
        if may_rule and any(other.agent_id != caller.agent_id for other in earlier):
            session.flush()
            _decide_on_ruling(history[region.id], new.overrule, taxonomy)

    withdraw_pulled_copies(session, added_now)
    annotations = [region for region in regions.values() if region.status == Status.ACCEPTED]
    settle(session, regions, taxonomy, given=added_now)
    lost = sum(region.status == Status.DISPUTED for region in annotations)
    if batch.allow_loss is not None and lost > batch.allow_loss:
        what = counted(lost, "annotation")
        raise LossError(f"This would take {what} out of the exports, as others disagree", lost)
    return [by_key[new.key] for new in batch.verdicts if new.key in by_key]


def _is_answered_since(history: Sequence[t.Verdict], key: str | None, agent_id: int) -> bool:
    """Return whether another has accepted, rejected or reshaped since this agent's verdict."""
    if key is None:
        return False
    since = dropwhile(lambda each: (each.agent_id, each.key) != (agent_id, key), history)
    return any(
        each.circle or (is_deliberate(each) and each.decision != Decision.CLEAR)
        for each in since
        if each.agent_id != agent_id
    )


def _require_repeat(
    session: Session, new: NewVerdict, stored: t.Verdict, taxonomy: Taxonomy
) -> None:
    """Refuse a verdict that has the key of a stored one, but says something else."""
    region = session.get_one(t.Region, stored.region_id)
    stated, answer = stated_placement(new), _answer(new)
    # The stored one may have kept tags from its author's verdict before it.
    answer["label_ids"] += [
        key for key in stored.label_ids if key in taxonomy.tags and key not in new.label_ids
    ]
    is_repeat = (
        (region.id == new.region_id or region.image_id == new.image_id)
        and all(getattr(stored, name) == value for name, value in answer.items())
        and stored.circle == (stated.circle._asdict() if stated else None)
        # The geometry that a circle alone has led to depends on what the region was at the time.
        and (new.geometry is None or stored.geometry == new.geometry.checked())
    )
    if not is_repeat:
        raise ConflictError(f"The key {new.key} was already used for a different verdict")


def _decide_on_ruling(history: list[t.Verdict], wanted: bool | None, taxonomy: Taxonomy) -> None:
    """Make an admin's new verdict, the last of the history, a ruling if it has to be one.

    A verdict that nobody contradicts is no ruling, so others can still dispute it later.
    """
    verdict = history[-1]
    if wanted is False or verdict.decision == Decision.CLEAR or not is_deliberate(verdict):
        return
    without = consensus(history, taxonomy)
    if wanted or without.status == Status.DISPUTED or verdict not in without.standing:
        verdict.overrules = True
        # An accept without a label, for instance, cannot settle a dispute about labels.
        verdict.overrules = consensus(history, taxonomy).status != Status.DISPUTED


def would_leave_exports(
    session: Session, rows: Sequence[Mapping[str, Any]], taxonomy: Taxonomy
) -> set[int]:
    """Return the annotations that would be none any more if these verdict rows were stored."""
    # With the status in the condition, SQLite would go through all annotations.
    regions = select(t.Region.id, t.Region.status)
    regions = regions.where(among(t.Region.id, {row["region_id"] for row in rows}))
    ids = {key for key, status in session.execute(regions) if status == Status.ACCEPTED}
    history = verdicts_by_region(session, ids)
    last_id = session.scalar(select(func.max(t.Verdict.id))) or 0
    for number, row in enumerate(rows, start=last_id + 1):
        if row["region_id"] in ids:
            agent = session.get_one(t.Agent, row["agent_id"])
            history[row["region_id"]].append(t.Verdict(**row, id=number, agent=agent))
    return {key for key in ids if consensus(history[key], taxonomy).status != Status.ACCEPTED}


def settle(
    session: Session,
    region_ids: Collection[int],
    taxonomy: Taxonomy,
    given: Sequence[t.Verdict] = (),
    following: inheritance.Following | None = None,
) -> None:
    """Give regions the status, labels, tags and geometry that their records add up to.

    The other sightings of their tracks inherit. Those that have answers already follow only the
    verdicts that somebody has just `given`, and those of `following`.
    """
    before = _settle(session, region_ids, taxonomy)
    if not (tracks := tracks_of(session, before)):
        return
    sightings = [region for track in tracks for region in track]
    lock_all(session, t.Image, {region.image_id for region in sightings})
    # Whether a sighting is due a second look depends on the verdicts on the others.
    record_changes(session, (region.id for region in sightings))
    history = verdicts_by_region(session, [region.id for region in sightings])
    following = following or inheritance.followers(tracks, given, before)
    if heirs := inheritance.pass_on(session, tracks, history, following, taxonomy):
        _settle(session, heirs, taxonomy)


def _settle(
    session: Session, region_ids: Collection[int], taxonomy: Taxonomy
) -> dict[int, inheritance.State]:
    """Settle the regions by their own records, and return how they stood before."""
    every = merges.with_merged(session, region_ids)
    verdicts, attempts = verdicts_by_region(session, every), attempts_on(session, every)
    # One without verdicts changes only if it has just lost an inherited one.
    wanted = select(t.Region).where(among(t.Region.id, every)).order_by(t.Region.id)
    found = session.scalars(wanted).all()
    before = {region.id: inheritance.State.of(region) for region in found}
    regions = [each for each in found if each.id in verdicts or each.status != Status.UNREVIEWED]
    given = {}
    for region in regions:
        outcome = consensus(verdicts[region.id], taxonomy)
        region.status, region.is_bulk = outcome.status, outcome.is_bulk
        region.is_inherited = outcome.is_inherited
        if region.label_ids != outcome.label_ids:
            region.labels = [t.RegionLabel(label_id=label_id) for label_id in outcome.label_ids]
        shaping = shaping_of(region, verdicts[region.id], attempts[region.id])
        apply_shaping(region, shaping)
        given[region.id] = shaping.given
    record_changes(session, verdicts)
    merges.apply_merges(session, regions, verdicts, given, taxonomy)
    # An identical region may just have been merged into one that is not among these.
    if taxonomy.tags and (keepers := merges.with_merged(session, every) - every):
        every |= keepers
        verdicts |= verdicts_by_region(session, keepers)
    settle_tags(session, every, verdicts, taxonomy)
    relinked = (r for r in regions if _bears_on_links(r, before[r.id].status, verdicts[r.id]))
    mark_unlinked(session, {region.image_id for region in relinked})
    return before


def _bears_on_links(region: t.Region, earlier: Status, history: Sequence[t.Verdict]) -> bool:
    """Return whether a drawing has come or gone, or a sighting has turned out to be a duplicate."""
    is_duplicate = bool(history) and history[-1].reject_kind == RejectKind.DUPLICATE
    was_merged = Status.MERGED in (earlier, region.status)
    return region.status != earlier and (region.patch_key is None or was_merged or is_duplicate)


def region_ids_by_key(session: Session, caller: Caller, keys: set[str | None]) -> dict[str, int]:
    """Return the region of each of these verdicts of the caller's. All of them must exist."""
    found = _own_by_key(session, caller, keys)
    if missing := sorted(key for key in keys if key and key not in found):
        raise NotFoundError(f"You have given no verdict with the key {missing[0]}")
    return {key: verdict.region_id for key, verdict in found.items()}


def lock_regions(session: Session, project_id: int, region_ids: Collection[int]) -> list[t.Region]:
    """Lock the images of the project's regions, and return the regions as they then are.

    Lock the label tree first. Ids that the project does not have are left out.
    """
    named = visible(project_id, t.Region).where(among(t.Region.id, region_ids))
    lock_all(session, t.Image, set(session.scalars(named.with_only_columns(t.Region.image_id))))
    return [*session.scalars(named.order_by(t.Region.id).execution_options(populate_existing=True))]


def require_regions(regions: Iterable[t.Region], region_ids: Iterable[int]) -> None:
    if unknown := {*region_ids} - {region.id for region in regions}:
        raise NotFoundError(f"There is no region {min(unknown)}")


def _own_by_key(session: Session, caller: Caller, keys: set[str | None]) -> dict[str, t.Verdict]:
    own = visible(caller.project_id, t.Verdict).where(t.Verdict.agent_id == caller.agent_id)
    return {v.key: v for v in session.scalars(own.where(t.Verdict.key.in_(keys - {None})))}


def _lock_images(
    session: Session, caller: Caller, batch: VerdictBatch, region_ids: set[int | None]
) -> dict[int, t.Image]:
    """Lock the batch's images, so that writers take turns and see each other's verdicts."""
    image_ids = {new.image_id for new in batch.verdicts} - {None}
    named = [key for key in region_ids if key]
    for condition in (among(t.Region.id, named), in_tracks_of(named)):
        image_ids.update(session.scalars(select(t.Region.image_id).where(condition)))
    query = (
        visible(caller.project_id, t.Image).where(t.Image.id.in_(image_ids)).order_by(t.Image.id)
    )
    return {image.id: image for image in session.scalars(locking(query, t.Image))}


def _answer(new: NewVerdict) -> dict[str, Any]:
    """Return the columns that hold a verdict's decision and labels."""
    is_reject = new.decision == Decision.REJECT
    return {
        "decision": new.decision,
        "reject_kind": (new.reject_kind or RejectKind.BACKGROUND) if is_reject else None,
        "label_ids": list(dict.fromkeys(new.label_ids)),
    }


def _region_of(
    session: Session, new: NewVerdict, regions: dict[int, t.Region], images: dict[int, t.Image]
) -> t.Region:
    """Return the region that the verdict is about, after adding it if the verdict draws one."""
    stated = stated_placement(new)
    if new.image_id is not None and stated is not None:
        if new.image_id not in images:
            raise NotFoundError(f"There is no image {new.image_id}")
        _check_on(images[new.image_id], stated.circle)
        region = t.Region(image=images[new.image_id], **t.Region.columns_for(*stated))
        session.add(region)
        session.flush()
        return region
    if new.region_id is None or new.region_id not in regions:
        raise NotFoundError(f"There is no region {new.region_id}")
    if stated:
        _check_on(regions[new.region_id].image, stated.circle)
    return regions[new.region_id]


def _check_on(image: t.Image, circle: Circle) -> None:
    check_within(circle, image.filename, image.width, image.height)
