"""Puts the methods' sentences together into paragraphs."""

import re
from collections.abc import Iterable
from itertools import groupby

from benthoscope.api.comparison import GroupComparison
from benthoscope_gateway.reports.history import History
from benthoscope_gateway.reports.methods import annotation, estimates, imagery
from benthoscope_gateway.reports.methods.facts import Study, facts_of
from benthoscope_gateway.reports.methods.references import references
from benthoscope_gateway.reports.survey import Survey

_SCOPE = re.compile("In “.*?”, (?!“)")


def paragraphs(study: Study, comparison: GroupComparison | None = None) -> dict[str, str]:
    """Return the text under each heading that has any."""
    has_counts = bool(study.counted)
    topics = {
        "Imagery": [*imagery.describe_imagery(study), *estimates.describe_level(study)],
        "Overlap and scale": imagery.describe_seabed(study),
        "Annotation": annotation.describe_annotation(study) if has_counts else (),
        "Abundance": estimates.describe_counts(study),
        "Audit": estimates.describe_audits(study),
        "Cover": study.each(lambda survey: survey.on_cover),
        "Size": estimates.describe_sizes(study),
        "Comparison": estimates.describe_comparison(comparison) if comparison else (),
        "Diversity": estimates.describe_diversity(study, comparison),
        "Assumptions": estimates.describe_assumptions(study),
    }
    return {topic: text for topic, sentences in topics.items() if (text := _paragraph(sentences))}


def _paragraph(sentences: Iterable[str]) -> str:
    """Of sentences in a row about the same surveys, every second one refers back to their names."""
    texts = []
    for scope, run in groupby(sentences, lambda each: (found := _SCOPE.match(each)) and found[0]):
        for place, sentence in enumerate(run):
            if scope and place % 2:
                same = "In the same surveys, " if scope.count("“") > 1 else "In the same survey, "
                texts.append(sentence.replace(scope, same, 1))
            else:
                texts.append(sentence)
    return " ".join(texts)


def methods(survey: Survey, history: History) -> str:
    """Return one survey's methods as plain text, with its references as the last paragraphs."""
    texts = paragraphs(Study([facts_of(survey.volume.name, survey, history)])).values()
    return "\n\n".join([*texts, *references(texts)])
