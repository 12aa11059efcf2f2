"""Each label's cover in each group, from the newest cover survey of each volume."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benthoscope.api import comparison as api
from benthoscope.cover.pooling import Part, pooled
from benthoscope_gateway.comparison.units import Group, Share


def cover_of(groups: Sequence[Group]) -> dict[int | None, list[api.GroupEstimate | None]]:
    """Return the groups' figures by label, the commonest first."""
    covers = (s.volume.cover for group in groups for s in group.shares if not no_cover_in(s))
    labels = [*dict.fromkeys(label for cover in covers if cover for label in cover.columns)]
    by_group = [_in_group(group, labels) for group in groups]
    table = {label: [own.get(label) for own in by_group] for label in labels}
    return dict(sorted(table.items(), key=lambda row: -sum(e.value for e in row[1] if e)))


def no_cover_in(share: Share) -> str | None:
    if not share.volume.cover_surveys:
        return "There is no cover survey"
    if share.volume.cover is None or share.cover_group is None:
        return "No sample points lie in this group"
    hold = share.volume.cover.holds[share.cover_group]
    return hold and hold.removesuffix(".")


def no_cover(group: Group) -> str | None:
    reasons = [group.reason(share, text) for share in group.shares if (text := no_cover_in(share))]
    return reasons[0] if len(reasons) == len(group.shares) else None


def _in_group(group: Group, labels: Sequence[int | None]) -> dict[int | None, api.GroupEstimate]:
    shares = [share for share in group.shares if not no_cover_in(share)]
    # A label's figure rests on the surveys that were labelled finely enough to show it.
    by_surveys = defaultdict(list)
    for label in labels:
        namings = (share.volume.cover_naming for share in shares)
        can_tell = (at for at, own in enumerate(namings) if own and not own.doubt_about(label))
        by_surveys[tuple(can_tell)].append(label)
    figures: dict[int | None, api.GroupEstimate] = {}
    for places, own in by_surveys.items():
        if places:
            figures |= _pooled([shares[at] for at in places], own)
    return figures


def _pooled(
    shares: Sequence[Share], labels: Sequence[int | None]
) -> dict[int | None, api.GroupEstimate]:
    parts = []
    for share in shares:
        grouped, number = share.volume.cover, share.cover_group
        if grouped and number is not None:
            columns = np.array([grouped.columns.get(label, grouped.unseen) for label in labels])
            parts.append(Part(grouped.cover, number, columns.ravel()))
    values, total, units = pooled(parts)
    # Each label has three columns, and its interval holds those of them all.
    lows, highs = total.low.reshape(-1, 3).min(axis=1), total.high.reshape(-1, 3).max(axis=1)
    return {
        label: api.GroupEstimate(
            value=value,
            low=low if units > 1 else None,
            high=high if units > 1 else None,
            transects=units,
        )
        for label, value, low, high in zip(labels, values[::3], lows, highs, strict=True)
    }
