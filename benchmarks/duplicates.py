"""How many animals a simulated reviewer annotates twice, and how many she loses to withholding.

SURVEY holds images/ and truth.json (COCO). She goes through Stage II until the app advises
training, trains once, and answers all of Stage IV. She clicks every patch that is centred on an
animal, unless the patch shows a ring on that animal. The truth stands in for her eyes only: she
remembers nothing from patch to patch, fits no circle, and merges nothing.
"""

import argparse
import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from benthoscope.api.client import Client
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.progress import Advice
from benthoscope.api.review import Decision, NewVerdict, Region, RejectKind, ReviewStage
from benthoscope.arrays import Floats
from benthoscope.formats.files import read_marks
from benthoscope.geometry.circles import Circle, as_array, match_greedily
from benthoscope.geometry.duplicates import Places, in_view
from benthoscope_cli.workspace import workspace

PAGE = 60


class ClickingReviewer:
    def __init__(self, client: Client, job_id: int, truth: Mapping[str, Floats]) -> None:
        self._client, self._job_id, self._truth = client, job_id, truth
        self.views = 0
        self.passed_over: list[Region] = []  # on an animal that the patch showed as annotated

    def review(self, stage: ReviewStage) -> None:
        clicked_before: list[Region] = []
        page = self._fetch(stage, [])
        while page:
            # As in the app, the next page is fetched before this one is answered.
            ahead, clicked, verdicts = self._fetch(stage, page), list[Region](), []
            for region in page:
                verdict = NewVerdict(
                    key=uuid.uuid4().hex, region_id=region.id, decision=Decision.ACCEPT
                )
                if self._clicks(region, _rings(region, clicked_before + clicked)):
                    clicked.append(region)
                else:
                    verdict.decision, verdict.reject_kind = Decision.REJECT, RejectKind.LEFT_ON_PAGE
                verdicts.append(verdict)
            self._client.submit(verdicts, self._job_id)
            self.views += len(page)
            page, clicked_before = ahead or self._fetch(stage, []), clicked

    def _fetch(self, stage: ReviewStage, holding: list[Region]) -> list[Region]:
        is_proposals = stage == ReviewStage.PROPOSALS
        if is_proposals and self._client.progress(self._job_id, stage).advice == Advice.TRAIN:
            return []
        return self._client.next_page(self._job_id, stage, PAGE, [r.id for r in holding]).items

    def _clicks(self, region: Region, rings: list[Circle]) -> bool:
        animals = self._truth[region.filename]
        (index,) = match_greedily(as_array([region]), animals)
        if index < 0:
            return False
        # She takes any ring that hits the animal for its own, even if it is nearer to a neighbour.
        if (match_greedily(as_array(rings), animals[[index]]) >= 0).any():
            self.passed_over.append(region)
            return False
        return True


def _rings(region: Region, just_clicked: list[Region]) -> list[Circle]:
    """Return the rings that the app draws: the reply's annotations, and those accepted since."""
    patch = Places.of([(region.image_id, region.patch.x, region.patch.y, region.r, False)])
    clicked = Places.of((each.image_id, each.x, each.y, each.r, False) for each in just_clicked)
    is_shown = in_view(patch, np.array([region.patch.side]), clicked)
    return [*region.annotations, *(just_clicked[index] for index in np.flatnonzero(is_shown))]


def figures(
    truth: Mapping[str, Floats],
    annotations: Iterable[Region],
    withheld: Iterable[Region],
    passed_over: Iterable[Region],
) -> dict[str, float]:
    """An animal is lost if it has no annotation, though a region that she did not click hits it."""
    kinds = [_by_image(regions) for regions in (annotations, withheld, passed_over)]
    claims = np.zeros(len(kinds), int)
    for filename, animals in truth.items():
        taken = np.zeros(len(animals), bool)
        for at, by_image in enumerate(kinds):
            matches = match_greedily(as_array(by_image[filename]), animals, taken)
            taken[matches[matches >= 0]] = True
            claims[at] += (matches >= 0).sum()
    found, lost_withheld, lost_passed_over = claims.tolist()
    count = sum(map(len, kinds[0].values()))
    return {
        "animals": sum(map(len, truth.values())),
        "annotations": count,
        "animals_annotated": found,
        "repeated_percent": round(100 * (count - found) / max(count, 1), 2),
        "lost_by_withholding": lost_withheld,
        "lost_by_passing_over": lost_passed_over,
        # Of the animals that she would have annotated without the rule.
        "lost_percent": round(100 * (lost_withheld + lost_passed_over) / max(claims.sum(), 1), 2),
    }


def _by_image(regions: Iterable[Region]) -> dict[str, list[Region]]:
    by_image = defaultdict(list)
    for region in regions:
        by_image[region.filename].append(region)
    return by_image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, metavar="SURVEY")
    parser.add_argument("--steps", type=int, default=JobSettings().training_steps)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    truth_file = options.survey / "truth.json"
    settings = JobSettings(seed=options.seed, training_steps=options.steps)
    with workspace(options.survey / "images", None) as space:
        client, located = space.client, space.locate(read_marks(truth_file), truth_file)
        truth = {name: as_array(located.get(name, [])) for name in space.images}
        client.act_as("simulated reviewer")
        job = space.finish(client.create_job(NewJob(volume_id=space.volume_id, settings=settings)))
        reviewer = ClickingReviewer(client, job.id, truth)
        reviewer.review(ReviewStage.PROPOSALS)
        job = space.finish(client.train(job.id))
        if job.searched_images < len(space.images):
            space.finish(client.search_rest(job.id))
        reviewer.review(ReviewStage.CANDIDATES)
        regions = {r.id: r for stage in ReviewStage for r in client.regions(job.id, stage)}
        annotations = [regions[each.region_id] for each in client.annotations(space.volume_id)]
        listed = sum(len(group.regions) - 1 for group in client.duplicates(space.volume_id))
    withheld = [region for region in regions.values() if region.on_annotation and not region.own]
    counts = {"views": reviewer.views, "withheld": len(withheld), "listed_as_duplicates": listed}
    print(
        json.dumps(figures(truth, annotations, withheld, reviewer.passed_over) | counts, indent=2)
    )


if __name__ == "__main__":
    main()
