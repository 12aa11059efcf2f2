"""The time and memory of a cover survey's classifier, on generated embeddings.

    PYTHONPATH=tests python benchmarks/point_learning.py [--images 10000] [--points 50]

It runs the gateway's own code on a SQLite database, and gives processor time on one thread.
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benthoscope_gateway.cover.learning.suggestions import suggest
from support.interruptions import Installation
from support.scenes.described_points import DescribedSurvey

PAGE, LABELS = 60, 30


def seconds_of(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return round(time.process_time() - started, 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--points", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        survey = DescribedSurvey(installation, options.images, options.points, LABELS, noise=8)
        figures, labelled = {}, 0
        for wanted in (PAGE, 400, 1000, 4000):
            survey.label(survey.next_points(wanted - labelled))
            page, labelled = survey.next_points(PAGE), wanted
            with threadpool_limits(1):
                figures[f"relearn_at_{wanted}_s"] = seconds_of(survey.read, suggest, page)
        # These come last by rank, so the classifier has no room for them.
        survey.label(survey.next_points(20_000 - labelled))
        with threadpool_limits(1):
            figures["page_without_relearning_s"] = seconds_of(survey.read, suggest, page)
            figures["label_every_point_s"] = seconds_of(survey.predict)
        figures["database_mb"] = sum(p.stat().st_size for p in Path(folder).glob("*.*")) >> 20
    figures["peak_memory_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
