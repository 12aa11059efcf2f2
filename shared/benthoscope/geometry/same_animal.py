"""Every rule that decides whether two circles on one image mark the same animal.

The rules differ because their mistakes cost different things. The more that follows from a rule
without anyone looking, the stricter it is. There are three kinds:

- A `Match` gives each circle of one list at most one of another (`circles.match_greedily`).
- A `Pairing` finds all pairs that lie on one animal (`duplicates.pairs_between`).
- A `Suppression` drops the weaker of two findings of one model (`circles.suppress`).

Whether circles in two frames mark one animal depends on how exact the motion is and on how crowded
the frames are. `tracking.linking.link` decides that for tracks. For the counts, `ecology.census`
also joins annotations that have not been linked.
"""

import math
from typing import NamedTuple

# Circles whose radii differ by more than this mark different things, such as a shrimp on a sponge.
MAX_RADIUS_RATIO = 3.0


class Match(NamedTuple):
    """A circle matches a target if its centre is within `reach` times the target's radius."""

    reach: float
    radius_ratio: float  # the most by which either radius may exceed the other


class Pairing(NamedTuple):
    """The centres may be apart by a share of the larger radius, or by a share of the smaller."""

    of_larger: float
    of_smaller: float
    radius_ratio: float
    # Whether a point, which says nothing of size, may pair with a circle of any radius.
    points_fit: bool = True


class Suppression(NamedTuple):
    """A circle gives way to a better one whose centre is within `reach` times the larger radius."""

    reach: float
    radius_ratio: float = MAX_RADIUS_RATIO


# Scoring and searching

# The centre lies inside the animal's circle. Recall and precision are measured by this rule.
HIT = Match(1.0, MAX_RADIUS_RATIO)
# Where neither says how large the animal is, this stands for its radius.
TWO_POINTS_PX = 10.0
# Two people, or a person and a model, who outline one animal agree about this well. It is tight
# enough that a rejected patch beside an animal does not swallow the animal.
CLOSE = Match(0.5, 1.7)
# A proposal that has been resized since is still found at the very same centre by the next search.
RESIZED_PROPOSAL = Match(1e-3, MAX_RADIUS_RATIO)
# An imported point has no size, so it takes that of a finding in whose inner part it lies. This
# reaches further than POINT_ON_SHAPE, because a model's circle is less well centred than a drawing.
POINT_IN_FINDING = Match(0.7, math.inf)

# Importing, pulling and pushing

# The same annotation after a trip through a file or a server, which round its coordinates.
ROUND_TRIP = Match(0.02, 1.02)
# A point says nothing of size, so it must lie in the central half of a shape to be that animal.
POINT_ON_SHAPE = Match(0.5, math.inf)

# Auditing

# Tried in turn. A mark is often just a click, so its size says little and it may land beside a
# small animal. Taking it for a missed animal would inflate the estimate of what was missed.
AUDIT_MARK = (HIT, Match(1.0, math.inf), Match(2.0, math.inf))
# Two people's marks are taken for one animal only if the centre of one lies inside the other.
TWO_AUDITORS = (HIT, Match(1.0, math.inf))

# Duplicates among annotations

# Such annotations are merged without asking, so they may differ only by rounding.
IDENTICAL = Pairing(ROUND_TRIP.reach, 0, ROUND_TRIP.radius_ratio, points_fit=False)
# A region that lies so on an annotation is not offered for review. Real neighbours hardly ever
# come this near.
ON_ANNOTATION = Pairing(CLOSE.reach, 0, MAX_RADIUS_RATIO)
# Such a region is mostly another part of the annotated animal. It is offered later for that, and is
# never accepted in bulk.
BESIDE_ANNOTATION = Pairing(1.1, 0, math.inf)
# Such annotations are only listed, and a person decides, so the rule can be generous.
LIKELY_DUPLICATE = Pairing(0.7, 1.0, MAX_RADIUS_RATIO)

# One model's findings on one image

# The cues often peak several times on one animal, and each proposal costs a reviewer's look.
REPEATED_PROPOSAL = Suppression(0.9)
# Two tiles or scales may each find an animal. The reach is under one radius, so that two animals
# that lie partly on top of each other both stay.
REPEATED_FINDING = Suppression(0.8)
