"""The report as one HTML page that needs nothing else, and that can be handed in as it is."""

from collections import Counter, defaultdict
from functools import partial
from typing import IO, NamedTuple

from markupsafe import Markup
from sqlalchemy.orm import Session

from benthoscope.api.comparison import GroupComparison
from benthoscope.api.reports import ReportDetails
from benthoscope.storage import ObjectStore
from benthoscope_gateway.comparison.comparing import Compared
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.reports import settings, wording
from benthoscope_gateway.reports.details import title_of
from benthoscope_gateway.reports.figures import groups, path, volume
from benthoscope_gateway.reports.figures.sites import StudyMap
from benthoscope_gateway.reports.history import history_of
from benthoscope_gateway.reports.italics import Italics
from benthoscope_gateway.reports.methods.facts import Facts, Study, facts_of
from benthoscope_gateway.reports.methods.imagery import period
from benthoscope_gateway.reports.methods.prose import paragraphs
from benthoscope_gateway.reports.methods.references import references
from benthoscope_gateway.reports.page import findings, galleries, sizes
from benthoscope_gateway.reports.page.rendering import MOST, Numbers, render
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.surveys import Surveys

MOST_APPENDICES = 30


class Chapter(NamedTuple):
    """What the page has of one survey."""

    name: str
    findings: list[str]
    results: Markup
    settings: list[tuple[str, str]]


def write_page(
    session: Session,
    store: ObjectStore,
    surveys: Surveys,
    compared: Compared | None,
    details: ReportDetails,
    file: IO[bytes],
) -> list[str]:
    """Write the page, and return its notes.

    One survey's results stand in the report itself. With a comparison, each survey's are an
    appendix.
    """
    project_id = surveys.volumes[0].project_id
    comparison = compared.comparison if compared else None
    numbers, draw = Numbers(), galleries.Draw()
    italics = Italics(taxonomy_of(session, project_id))
    study_map = StudyMap(compared.groups if compared else {})
    facts, chapters, notes = list[Facts](), list[Chapter](), dict[str, list[str]]()
    for place, survey in enumerate(surveys, start=1):
        own = facts_of(surveys.name(survey), survey, history_of(session, survey.volume))
        facts.append(own)
        notes[own.name] = survey.notes
        draw.add(survey)
        study_map.add(survey)
        if comparison is None:
            chapters.append(_chapter(survey, own, numbers, italics, is_brief=False))
        elif place <= MOST_APPENDICES:
            is_brief = len(surveys.volumes) > 1
            chapters.append(_chapter(survey, own, Numbers(f"A{place}."), italics, is_brief))
    study = Study(facts)
    warnings = [each.text for each in comparison.warnings] if comparison else []
    by_heading = (
        {"": warnings, **notes} if len(facts) > 1 else {"": warnings + notes[facts[0].name]}
    )
    methods = paragraphs(study, comparison)
    page = render(
        "page.html",
        title=title_of(details, surveys.volumes),
        details=details,
        today=now().date(),
        summary=_summary(study, comparison, chapters[0]),
        methods=methods,
        numbers=numbers,
        study=study,
        comparison=_comparison(study, comparison, study_map, numbers, italics)
        if comparison
        else None,
        chapters=chapters,
        notes={heading: own for heading, own in by_heading.items() if own},
        references=references(methods.values()),
        galleries=draw.galleries(session, store, project_id),
        labels_found=len(draw.found),
        most_pictures=galleries.MOST_PICTURES,
        work=_work(study),
    )
    head, start, body = str(page).partition("<body>")
    file.write(f"{head}{start}{italics.in_html(body)}".encode())
    return warnings + surveys.attributed((name, n) for name, own in notes.items() for n in own)


def _summary(study: Study, comparison: GroupComparison | None, first: Chapter) -> str:
    sentences = [findings.scope(study)]
    if len(study.surveys) == 1:
        sentences += first.findings
    if comparison:
        sentences += findings.of_comparison(comparison)
    return " ".join(sentences)


def _chapter(
    survey: Survey, facts: Facts, numbers: Numbers, italics: Italics, is_brief: bool
) -> Chapter:
    lengths, outlines = sizes.drawn_lengths(survey), sizes.outline_sizes(survey)
    of_outlines = [(e.name + " (unchecked)" * e.is_unchecked, e.length_cm) for e in outlines]
    results = render(
        "survey.html",
        survey=survey,
        summary=survey.summary,
        italic=italics.in_figure,
        transect_densities=[
            survey.on_transect(transect, of).density
            for transect in survey.summary.transects[: MOST["rows"]]
            for of in survey.abundances(MOST["columns"])
        ],
        numbers=numbers,
        abundance_figure=None if is_brief else volume.abundance(survey),
        cover_figure=volume.cover,
        path_figure=path.along_the_path(survey, is_brief),
        outlines=outlines,
        outlines_figure=volume.lengths(of_outlines, "cm", "Lengths of the outlines"),
        unscaled_outlines=sum(not each.size for each in survey.outlined),
        cut_outlines=sum(bool(each.size and each.size.is_cut_off) for each in survey.outlined),
        lengths=lengths,
        lengths_figure=volume.lengths(lengths, "mm", "Drawn body lengths"),
        unscaled_lengths=sum(not length.millimetres for length in survey.lengths),
        accumulation_figure=volume.accumulation(survey.species),
        uniques=int((survey.species.incidences == 1).sum()),
    )
    return Chapter(
        name=facts.name,
        findings=[*findings.of_survey(survey)],
        results=Markup(results.strip()),
        settings=[*settings.in_words(survey, facts.history)],
    )


def _comparison(
    study: Study,
    comparison: GroupComparison,
    study_map: StudyMap,
    numbers: Numbers,
    italics: Italics,
) -> Markup:
    return render(
        "comparison.html",
        study=study,
        comparison=comparison,
        numbers=numbers,
        noun=wording.group_noun(comparison),
        period=period,
        figures={each.name: italics.in_figure(each) for each in groups.figures_of(comparison)},
        map_figure=study_map.figure(comparison),
        densities=groups.density_rows(comparison),
        on_densities=" ".join(findings.of_densities(comparison)),
        on_diversity=" ".join(findings.of_diversity(comparison)),
        in_groups=partial(findings.in_groups, comparison.groups),
    )


def _work(study: Study) -> dict[t.Agent, Counter[str]]:
    """Return how much of each kind of work each agent has done."""
    work = defaultdict[t.Agent, Counter[str]](Counter)
    for survey in study.surveys:
        for agent, done in survey.history.work.items():
            work[agent] += done
        others = {
            "units": survey.auditors,
            "lengths": survey.lengths,
            "points": survey.point_authors,
        }
        for kind, counts in others.items():
            for agent, count in counts.items():
                work[agent][kind] += count
    return work
