"""Who says what of a region, and whether a verdict took effect."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, Opinion, Origin, RegionOutcome, RejectKind, Status
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.settling.consensus import (
    consensus,
    is_bulk_accept,
    is_triage_estimate,
)
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import taxonomy_of

_STATUS_MEANT = {
    Decision.ACCEPT: Status.ACCEPTED,
    Decision.REJECT: Status.REJECTED,
    Decision.UNSURE: Status.UNSURE,
}


def opinions_of(verdicts: Sequence[t.Verdict], taxonomy: Taxonomy) -> list[Opinion]:
    """Return each agent's latest verdict on a region, and whether it counts."""
    outcome = consensus(verdicts, taxonomy)
    return [
        Opinion(
            agent_id=verdict.agent_id,
            name=verdict.agent.name,
            kind=verdict.agent.kind,
            decision=verdict.decision,
            label_ids=list(
                dict.fromkeys(map(taxonomy.valid, outcome.labels_by_agent[verdict.agent_id]))
            ),
            reject_kind=verdict.reject_kind,
            created_at=verdict.created_at,
            counts=verdict in outcome.standing,
            overrules=verdict.agent_id in outcome.ruled_by,
            gives_way=verdict.agent.kind == AgentKind.IMPORTED
            or is_triage_estimate(verdict)
            or is_bulk_accept(verdict),
            via_track=verdict.origin == Origin.TRACK,
        )
        for verdict in sorted(outcome.opinions, key=lambda verdict: verdict.id)
    ]


def outcomes_of(
    session: Session, caller: Caller, region_ids: Collection[int]
) -> list[RegionOutcome]:
    """Return what has become of the regions that the caller and others have answered."""
    others = select(t.Verdict.region_id).where(
        t.Verdict.region_id.in_(region_ids), t.Verdict.agent_id != caller.agent_id
    )
    regions = session.scalars(select(t.Region).where(t.Region.id.in_(others))).all()
    if not regions:
        return []
    taxonomy = taxonomy_of(session, caller.project_id)
    verdicts = verdicts_by_region(session, [region.id for region in regions])
    return [
        RegionOutcome(
            region_id=region.id,
            status=region.status,
            label_ids=region.label_ids,
            opinions=opinions_of(verdicts[region.id], taxonomy),
            took_effect=_took_effect(region, verdicts[region.id], caller.agent_id, taxonomy),
        )
        for region in sorted(regions, key=lambda region: region.id)
    ]


def _took_effect(
    region: t.Region, verdicts: Sequence[t.Verdict], agent_id: int, taxonomy: Taxonomy
) -> bool:
    """Return whether the region now is what this agent has said of it."""
    own = next((v for v in consensus(verdicts, taxonomy).opinions if v.agent_id == agent_id), None)
    # Taking a verdict back, or leaving a region on a page, says nothing against anyone.
    if own is None or own.reject_kind == RejectKind.LEFT_ON_PAGE:
        return True
    if region.status == Status.MERGED:  # the annotation that it is a part of counts for it
        return own.decision == Decision.ACCEPT
    if region.status != _STATUS_MEANT[own.decision]:
        return False
    given = {*map(taxonomy.valid, taxonomy.without_tags(own.label_ids))}
    if own.level:  # she was not shown finer labels, and has not objected to them
        return all(any(taxonomy.covers(a, b) for b in region.label_ids) for a in given)
    return given <= {*region.label_ids}
