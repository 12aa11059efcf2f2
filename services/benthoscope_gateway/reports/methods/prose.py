"""Puts the methods' sentences together into paragraphs."""

from benthoscope.api.comparison import GroupComparison
from benthoscope_gateway.reports.history import History
from benthoscope_gateway.reports.methods import annotation, estimates, imagery
from benthoscope_gateway.reports.methods.facts import Study, facts_of
from benthoscope_gateway.reports.methods.references import references
from benthoscope_gateway.reports.survey import Survey


def paragraphs(study: Study, comparison: GroupComparison | None = None) -> dict[str, str]:
    """Return the text under each heading that has any."""
    has_counts = bool(study.counted)
    topics = {
        "Imagery": [*imagery.describe_imagery(study), *estimates.describe_level(study)],
        "Overlap and scale": imagery.describe_seabed(study),
        "Annotation": annotation.describe_annotation(study) if has_counts else (),
        "Abundance": estimates.describe_counts(study),
        "Cover": study.each(lambda survey: survey.on_cover),
        "Size": estimates.describe_sizes(study),
        "Comparison": estimates.describe_comparison(comparison) if comparison else (),
        "Diversity": estimates.describe_diversity(study, comparison),
        "Assumptions": estimates.describe_assumptions(study),
    }
    return {topic: text for topic, sentences in topics.items() if (text := " ".join(sentences))}


def methods(survey: Survey, history: History) -> str:
    """Return one survey's methods as plain text, with its references as the last paragraphs."""
    texts = paragraphs(Study([facts_of(survey.volume.name, survey, history)])).values()
    return "\n\n".join([*texts, *references(texts)])
