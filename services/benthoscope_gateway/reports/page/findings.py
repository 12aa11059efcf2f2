"""The sentences that say what was found. They describe, and claim no differences."""

from collections.abc import Iterator, Sequence
from functools import partial

from benthoscope.api import comparison as api
from benthoscope.api.ecology import Abundance, Summary
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.reports.figures.groups import density_rows
from benthoscope_gateway.reports.methods.facts import Study
from benthoscope_gateway.reports.methods.imagery import when_and_where
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.wording import (
    cover,
    ends,
    figure,
    group_noun,
    has_several_taxa,
    joined,
    parts,
    percent,
    places_for,
    rounded,
    span,
    without_advice,
)

_MOST_NAMED = 3


def scope(study: Study) -> str:
    surveys = study.surveys
    frames = counted(sum(each.summary.frames.all for each in surveys), "frame")
    source = f"the survey “{surveys[0].name}”" if len(surveys) == 1 else f"{len(surveys):,} surveys"
    taken = when_and_where([each.imagery for each in surveys])
    return f"This report covers {frames} of the seabed from {source}{taken and ', taken '}{taken}."


def _subject(of: Abundance | api.TaxonDensities) -> str:
    return "all animals" if of.label_id is None and of.name == "All animals" else of.name


def of_survey(survey: Survey) -> Iterator[str]:
    if survey.has_counts:
        yield from _abundance(survey.summary)
    for each in survey.covers[:1]:
        shares = [f"{label.name} ({cover(s.value)}%)" for label, s in each.shares()[:_MOST_NAMED]]
        where = " on the fully labelled images" * (each.result.all.basis == "counted_images")
        yield f"The greatest cover{where} was that of {joined(shares)}."


def _abundance(summary: Summary) -> Iterator[str]:
    headline = summary.headline
    if not headline.found:
        return
    if headline is summary.all:
        verb = "was" if headline.found == 1 else "were"
        yield f"In all, {counted(headline.found, 'animal')} {verb} found."
    else:
        yield f"The count for the label “{headline.name}” was {headline.found:,}."
    labels = [each for each in summary.labels if each.found and each.label_id]
    if len(labels) > 1:
        first = joined([f"{each.name} ({each.found:,})" for each in labels[:_MOST_NAMED]])
        which = f"commonest of {len(labels):,} labels" if labels[_MOST_NAMED:] else "labels"
        yield f"The {which} were {first}."
    if estimate := headline.density or headline.total:
        value, low, high = parts(estimate, is_total=not headline.density)
        what = f"density was {value} per m²" if headline.density else f"total was {value}"
        yield (
            f"Corrected by an audit for missed and mistaken finds, the {what} (95% interval {low} "
            f"to {high})."
        )
    elif headline.found_density is not None:
        yield (
            f"The found density was {figure(headline.found_density)} per m², which is not "
            "corrected for misses."
        )
    if recall := headline.recall:
        yield (
            f"Of those present, an estimated {percent(recall.value)} had been found before it "
            f"({percent(recall.low)} to {percent(recall.high)})."
        )


def of_comparison(comparison: api.GroupComparison) -> Iterator[str]:
    compared = f"The comparison has {counted(len(comparison.groups), 'group')}"
    animals = sum(each.found or 0 for each in comparison.all.groups)
    found = f", in which {counted(animals, 'animal')} {'was' if animals == 1 else 'were'} found"
    yield f"{compared}{found * bool(animals)}."
    yield from of_densities(comparison)
    if any(row.basis == api.DensityBasis.FOUND for row in density_rows(comparison)[:1]):
        yield "These densities are not corrected for misses."
    yield from of_diversity(comparison)


def of_densities(comparison: api.GroupComparison) -> Iterator[str]:
    for row in density_rows(comparison)[:1]:
        kind = "estimated" if row.basis == api.DensityBasis.CORRECTED else "found"
        known = [
            (each.density, group.name)
            for each, group in zip(row.groups, comparison.groups, strict=True)
            if each.density
        ]
        known.sort(key=lambda pair: pair[0].value)
        places = places_for(estimate.value for estimate, _ in known)
        low, high = (_in_group(comparison, *pair, places) for pair in (known[0], known[-1]))
        verb = f"was {low}" if len(known) == 1 else f"ranged from {low} to {high}"
        yield f"The {kind} density of {_subject(row)} {verb}."


def _in_group(
    comparison: api.GroupComparison, estimate: api.GroupEstimate, name: str, places: int
) -> str:
    interval = f" (95% interval {' to '.join(shown)})" if (shown := ends(estimate, places)) else ""
    value = rounded(estimate.value, places)
    return f"{value} per m²{interval} for the {group_noun(comparison)} “{name}”"


def of_diversity(comparison: api.GroupComparison) -> Iterator[str]:
    if has_several_taxa(comparison):
        known = [group.diversity for group in comparison.groups if group.diversity]
        richness = span([each.richness for each in known])
        shannon = span(
            [each.shannon for each in known if each.shannon is not None], partial(rounded, places=2)
        )
        yield f"The groups held {richness} taxa, with a Shannon index of {shannon}."


def in_groups(groups: Sequence[api.ComparedGroup], reasons: Sequence[str | None]) -> list[str]:
    """Return each reason once, after the groups for which it holds a number back."""
    names: dict[str, list[str]] = {}
    for group, why in zip(groups, reasons, strict=True):
        if why:
            names.setdefault(without_advice(why), []).append(group.name)
    return [f"{listed(own, 5)}: {why}." for why, own in names.items()]
