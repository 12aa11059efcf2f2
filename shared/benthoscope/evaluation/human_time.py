"""The MAIA paper's model of a person's time. Its constants come from other surveys."""

from benthoscope.api.progress import Effort, SecondsRange

_BY_HAND_PER_IMAGE = 89.27
_MAIA_FIXED, _MAIA_PER_IMAGE = 3.42 * 3600, 18.34
# The fastest and the slowest of the paper's three surveys.
_PER_PROPOSAL, _PER_CORRECTION, _PER_CANDIDATE = (0.2, 0.6), (2.6, 6.7), (0.5, 0.9)


def modelled_effort(images: int, proposals: int, corrections: int, candidates: int) -> Effort:
    low, high = (
        proposals * _PER_PROPOSAL[pace]
        + corrections * _PER_CORRECTION[pace]
        + candidates * _PER_CANDIDATE[pace]
        for pace in (0, 1)
    )
    return Effort(
        images=images,
        proposal_views=proposals,
        corrections=corrections,
        candidate_views=candidates,
        modelled_seconds=SecondsRange(low=round(low), high=round(high)),
        modelled_seconds_by_hand=round(_BY_HAND_PER_IMAGE * images),
        modelled_seconds_maia=round(_MAIA_FIXED + _MAIA_PER_IMAGE * images),
    )
