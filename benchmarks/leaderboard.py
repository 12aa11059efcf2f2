"""How often the leaderboard's intervals hold the truth, and how long its figures take.

The test sets are generated. Their animals are patchy, and some images are harder than others.
"""

import argparse
import time
from collections import Counter

import numpy as np

from benthoscope.evaluation.curves import Outcomes, performance_of
from benthoscope.evaluation.judging import Find, Judge
from benthoscope.evaluation.resampling import Bounded, block_weights
from benthoscope.evaluation.scorecard import scorecard_of
from benthoscope.evaluation.truth import Scene, Subject, Truth
from benthoscope.geometry.shapes import Geometry
from benthoscope.labels.taxonomy import Node, Taxonomy

# Images in the test set, and the mean number of animals in each.
DESIGNS = (10, 5), (30, 0.7), (30, 5), (100, 5)
SKILLS = 1.5, 1.2


def two_models(rng: np.random.Generator, images: int, density: float) -> list[Outcomes]:
    animals = rng.negative_binomial(1, 1 / (1 + density), images)
    of_animals = np.repeat(np.arange(images), animals)
    ease = rng.normal(0, 0.7, images)[of_animals] + rng.normal(0, 0.8, len(of_animals))
    outcomes = []
    for skill in SKILLS:
        scores = skill + ease + rng.normal(0, 0.5, len(ease))
        false = np.repeat(np.arange(images), rng.negative_binomial(1, 1 / (1 + density), images))
        found = scores > -0.5
        scores = np.concatenate([scores[found], rng.normal(0, 0.8, len(false))])
        is_right = np.arange(len(scores)) < found.sum()
        blocks = np.concatenate([of_animals[found], false])
        outcomes.append(Outcomes(blocks, scores, is_right, scores > 0.5, animals))
    return outcomes


def figures(outcomes: list[Outcomes], weights: np.ndarray) -> dict[str, Bounded]:
    first, second = (performance_of(each, weights, has_scores=True) for each in outcomes)
    return {
        "recall": first.recall.bounded(),
        "precision": first.precision.bounded(),
        "average precision": first.average_precision.bounded(),
        "difference": first.average_precision.minus(second.average_precision),
    }


def coverage(trials: int) -> None:
    rng, many = np.random.default_rng(0), 100_000
    for images, density in DESIGNS:
        true = figures(two_models(rng, many, density), np.ones((many, 1)))
        held, given, weights = Counter[str](), 0, block_weights(images)
        while given < trials:
            outcomes = two_models(rng, images, density)
            if np.count_nonzero(outcomes[0].animals) < 5 or not outcomes[0].is_kept.any():
                continue
            given += 1
            for name, (_, low, high) in figures(outcomes, weights).items():
                held[name] += low <= true[name].value <= high
        shares = ", ".join(f"{name} {count / trials:.1%}" for name, count in held.items())
        print(f"{images} images of {density} animals: {shares}")


def timing(images: int = 1000, animals: int = 20, labels: int = 10) -> None:
    rng = np.random.default_rng(0)
    taxonomy = Taxonomy(Node(label, str(label)) for label in range(1, labels + 1))
    scenes, finds = [], []
    for image in range(images):
        corners = rng.uniform(0, 3000, (5 * animals, 2))
        names = rng.integers(1, labels + 1, len(corners)).tolist()
        boxes = [Geometry.of_box(x, y, x + 40, y + 40) for x, y in corners.tolist()]
        own = [Subject(b, frozenset([n])) for b, n in zip(boxes[:animals], names, strict=False)]
        scenes.append(Scene(own, image, lambda points: np.ones(len(points), bool)))
        said = zip(boxes, names, rng.random(len(boxes)).tolist(), strict=True)
        finds.append([Find(box, box.circle, {str(name): score}) for box, name, score in said])
    started = time.process_time()
    scorecard_of(Judge(Truth(scenes, taxonomy, None), finds), block_weights(images))
    seconds = time.process_time() - started
    print(f"{images * animals:,} animals and {5 * images * animals:,} finds: {seconds:.1f} CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    coverage(parser.parse_args().trials)
    timing()
