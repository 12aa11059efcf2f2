"""The classifier's coarse maps of the seabed, and the animals on each substrate."""

from pydantic import Field

from benthoscope.api.ecology import Interval
from benthoscope.api.fields import Record
from benthoscope.api.navigation import PathLabel


class LegendEntry(Record):
    label_id: int | None = Field(description='Null for artefacts, and at the level "object".')
    name: str
    cells: int


class SubstrateMap(Record):
    """A machine's guess for each cell of an even grid over one image."""

    survey_id: int
    image_id: int
    columns: int
    rows: int
    legend: list[LegendEntry] = Field(description="The commonest first.")
    cells: list[int] = Field(description="Row by row, each as its place in `legend`.")
    corrected: list[int] = Field(
        description="The places in `cells` whose label is that of a person's extra point."
    )
    unlearnt: int = Field(description="Labelled points that wait for the survey to be described.")
    no_map: str | None = Field(description="Why there are no cells.")


class MapCheck(Record):
    """How often the maps have the label that people gave to the random sample's points.

    Each point is checked against a classifier that has not learnt it. Corrections are left out.
    """

    points: int
    right: int
    share: Interval | None = Field(description="Null without points.")


class SubstrateCount(Record):
    """As in a summary's abundances, but on the cells of one substrate."""

    found: int = Field(description="On all counted frames, whether reviewed or not.")
    found_density: float | None = Field(description="`density_found` over `density_area_m2`.")
    density_found: int | None
    density_area_m2: float | None


class Substrate(Record):
    label_id: int | None = Field(description="Null also for artefacts, and for what is not mapped.")
    name: str
    frames: int = Field(description="Those with a part of it, whose review has at least begun.")
    counts: list[SubstrateCount] = Field(description="One for each of the result's `labels`.")
    check: MapCheck | None = Field(
        description="Of the points that the maps put on it. Only the volume's rows have one."
    )
    no_density: str | None = Field(description="Why the map is too poor here to give a density.")


class TransectSubstrates(Record):
    name: str
    substrates: list[Substrate]


class SubstrateDensities(Record):
    """The rows' counts and areas add up to those of the volume's summary."""

    survey_id: int
    level: str | None = Field(description="Of the animals.")
    substrate_level: str | None
    frames: int = Field(description="The counted ones.")
    mapped: int = Field(description="Of the counted frames, those that have a map.")
    outdated: int = Field(description="Of the mapped, those older than the latest answers.")
    unmeasured: int = Field(description="Usable frames that are not yet checked for overlap.")
    check: MapCheck
    labels: list[PathLabel] = Field(description="All animals, and then the most found first.")
    substrates: list[Substrate] = Field(description="The most widespread first.")
    transects: list[TransectSubstrates] = Field(description="Empty unless there are several.")
    no_density: str | None = Field(description="Why no row has a found density.")
    notes: list[str] = Field(description="What a reader of these figures must know.")
