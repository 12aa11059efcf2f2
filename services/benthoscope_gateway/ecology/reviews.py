"""Which frames are reviewed, and for which labels their counts are full ones.

Only something that a reviewer has done makes a frame reviewed. Scores play no part in it, and
neither do drawings or a search that nobody has reviewed. The guide gives the rules in plain words.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import ReviewBasis
from benthoscope.labels.taxonomy import OBJECT, Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.review_facts import ReviewFacts, searched_by_imports


class SearchScope(NamedTuple):
    """What the detectors looked for whose candidates were reviewed on a frame."""

    trained_labels: frozenset[int] = frozenset()
    # A detector that learnt samples without labels does not say what it looks for. The labels
    # that were given to its candidates show it.
    has_unlabelled_class: bool = False
    found_by_unlabelled_class: frozenset[int] = frozenset()

    def __or__(self, other: "SearchScope") -> "SearchScope":
        return SearchScope(
            self.trained_labels | other.trained_labels,
            self.has_unlabelled_class or other.has_unlabelled_class,
            self.found_by_unlabelled_class | other.found_by_unlabelled_class,
        )


@dataclass
class Reviews:
    """The reviewed ones among some of a volume's frames, by image id."""

    facts: ReviewFacts
    bases: dict[int, ReviewBasis] = field(default_factory=dict)
    # Only for frames that were reviewed through candidates. On others, she looked for everything.
    scopes: dict[int, SearchScope] = field(default_factory=dict)


def reviews_of(
    session: Session,
    facts: ReviewFacts,
    images: Iterable[Row[*tuple[Any, ...]]],
    taxonomy: Taxonomy,
) -> Reviews:
    """Read the records of these images alone. `facts` are those of their volume.

    Each row has an image's `id`, `fully_searched` and `review_withdrawn`.
    """
    marked = {image.id: image.fully_searched for image in images if not image.review_withdrawn}
    others = [key for key, is_marked in marked.items() if not is_marked]
    scopes = _search_scopes(session, facts, others, taxonomy)
    imported = set[int]()
    if not facts.has_partial_import:
        imported.update(session.scalars(searched_by_imports(among(t.ImportImage.image_id, others))))
    reviews = Reviews(facts)
    for key, is_marked in marked.items():
        if is_marked:
            reviews.bases[key] = ReviewBasis.MARKED
        elif key in imported:
            reviews.bases[key] = ReviewBasis.IMPORT
        elif key in scopes:
            reviews.bases[key] = ReviewBasis.SEARCH
            reviews.scopes[key] = scopes[key]
    return reviews


def _search_scopes(
    session: Session, facts: ReviewFacts, image_ids: Sequence[int], taxonomy: Taxonomy
) -> dict[int, SearchScope]:
    """Return the scopes by image id. A further round adds to a scope, and never takes from it."""
    searches = {(search.job_id, search.round): search for search in facts.finished_searches}
    if not searches:
        return {}

    def valid(label_ids: Iterable[int | None]) -> frozenset[int]:
        return frozenset(map(taxonomy.valid, taxonomy.without_tags(filter(None, label_ids))))

    @cache
    def scope_of(job_id: int, round_number: int, model_id: int) -> SearchScope:
        search = searches[job_id, round_number]
        names = session.get_one(t.Model, model_id).manifest["labels"]
        # A model knows its labels by name. Its scores have their ids, which outlast a renaming.
        named = [taxonomy.find(name) for name in names if name]
        trained = valid([*named, *search.predicted_label_ids])
        if "" in names or OBJECT in names:
            return SearchScope(trained, True, valid(search.given_label_ids))
        return SearchScope(trained)

    finished = (
        select(t.TaskImage.image_id, t.Task.job_id, t.Task.round, t.Task.model_id)
        .join(t.Task)
        .where(t.TaskImage.reviewed_by_id.is_not(None), among(t.TaskImage.image_id, image_ids))
    )
    scopes: dict[int, SearchScope] = {}
    joined = cache(SearchScope.__or__)
    for image_id, job_id, number, model_id in session.connection().execute(finished).all():
        # Outside a snapshot, a review may have been finished since the facts were gathered.
        if (job_id, number) in searches:
            scope = scope_of(job_id, number, model_id)
            scopes[image_id] = joined(scopes[image_id], scope) if image_id in scopes else scope
    return scopes
