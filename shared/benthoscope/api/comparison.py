"""Groups of transects, such as sites or years, compared across a project's volumes."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field, StringConstraints

from benthoscope.api.fields import MAX_NAME, Id, Level, Name, Record, Request
from benthoscope.labels.taxonomy import LabelKind

MAX_VOLUMES = 500
MAX_GROUPS = 200
MAX_TRANSECTS = 20_000
BY_VOLUME = "volume"
NARROWEST_BAND, WIDEST_BAND = 1e-6, 1e9

ColumnKey = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=4 * MAX_NAME),
    Field(description='The column that groups, such as "site" or "site,year".'),
]
BandWidth = Annotated[
    float,
    Field(
        ge=NARROWEST_BAND,
        le=WIDEST_BAND,
        description="Groups a column of numbers into bands of this width.",
    ),
]
SegmentLength = Annotated[
    float,
    Field(ge=1, le=1e6, description="Cuts transects into segments of this length, as the units."),
]


class Selection(Request):
    """Some of a project's volumes, and how their figures are grouped."""

    volume_ids: list[Id] = Field(default=[], max_length=MAX_VOLUMES, description="Empty for all.")
    level: Level = None
    by: ColumnKey = BY_VOLUME
    band: BandWidth | None = None
    segment_m: SegmentLength | None = None


class GroupingColumn(Record):
    """A column by which images can be grouped."""

    key: str = Field(description="Pass it as `by`.")
    title: str
    is_attribute: bool = Field(description="It is a column of the user's, such as a site.")
    is_numeric: bool = Field(description="It can be grouped into bands.")
    band: float | None = Field(description="The width that is used if none is given.")
    unit: str = Field(description='Of its bands, such as "m". Empty if it is not known.')
    images: int = Field(description="Those that have a value.")
    values: int | None = Field(description="How many different ones, if that is known.")


class VolumeAttributes(Record):
    volume_id: int
    name: str = Field(description="With its id, if another chosen volume has the same name.")
    images: int
    attributes: dict[str, str | None] = Field(
        description="By the columns' keys. Null where the images differ, or only some have one."
    )


class GroupingColumns(Record):
    columns: list[GroupingColumn]
    volumes: list[VolumeAttributes]


class AttributeChange(Request):
    """One value for all images that a volume has."""

    name: Name
    value: Name | None = Field(description="Null removes the attribute.")


class GroupEstimate(Record):
    """A group's figure. Its 95% interval treats the transect as the unit."""

    value: float
    low: float | None = Field(description="Null with too few transects, as is `high`.")
    high: float | None
    transects: int = Field(description="Those that the figure rests on.")


class DensityBasis(StrEnum):
    FOUND = "found"  # what has been annotated, so missed animals are lacking
    CORRECTED = "corrected"  # for misses and mistakes, by audits whose error is in the interval


class GroupDensity(Record):
    """One taxon in one group. Densities are per square metre."""

    density: GroupEstimate | None = Field(description="The one to compare, by the row's `basis`.")
    no_density: str | None = Field(description="Why there is none.")
    found: int | None = Field(description="On all counted frames. Null if nobody has looked.")
    found_density: GroupEstimate | None = Field(description="`density_found` over its area.")
    density_found: int | None
    density_area_m2: float | None = Field(description="Reviewed for this taxon, and with a scale.")
    corrected_density: GroupEstimate | None
    no_correction: str | None = Field(description="Why there is no corrected density.")


class ComparedTaxon(Record):
    label_id: int | None = Field(description="Null for all animals, and for the unlabelled.")
    name: str
    kind: LabelKind | None


class TaxonDensities(ComparedTaxon):
    basis: DensityBasis = Field(description="It is corrected only if that is so in every group.")
    groups: list[GroupDensity] = Field(description="One for each of the comparison's groups.")


class TaxonCover(ComparedTaxon):
    groups: list[GroupEstimate | None] = Field(
        description="Shares from 0 to 1. Where one is null, the group's `no_cover` says why."
    )


class SizeMeasure(StrEnum):
    DRAWN = "drawn"  # a length that someone has drawn
    OUTLINE = "outline"  # the length of a polygon that lies wholly in its image


class GroupSize(Record):
    """The lengths of one taxon's measured animals in one group, in centimetres."""

    animals: int
    mean_cm: GroupEstimate
    median_cm: float
    lower_quartile_cm: float
    upper_quartile_cm: float


class TaxonSizes(ComparedTaxon):
    measure: SizeMeasure
    groups: list[GroupSize | None] = Field(description="Null where none has been measured.")


class CommunityRow(Record):
    """A row of the site-by-taxon matrix, from the frames that were reviewed for all of its taxa."""

    counts: list[int] = Field(description="One for each of the comparison's `community_taxa`.")
    frames: int
    scaled_counts: list[int] = Field(description="On those of the frames that have a scale.")
    scaled_frames: int
    scaled_area_m2: float


class RarefactionCurve(Record):
    individuals: list[int]
    taxa: list[float] = Field(description="The mean number among so many, drawn at random.")


class GroupDiversity(Record):
    """Of the found animals in the group's row of the matrix. The indices are null without any."""

    individuals: int
    richness: int
    rarefied_richness: float | None = Field(description="Among `rarefied_to` individuals.")
    shannon: float | None = Field(description="With natural logarithms.")
    simpson: float | None = Field(description="One less the sum of the squared shares.")
    rarefaction: RarefactionCurve


class ComparedGroup(Record):
    name: str = Field(description="No two groups have the same.")
    volume_ids: list[int]
    transects: int = Field(description="Its units: transects, segments, or parts of those.")
    frames: int = Field(description="The counted ones.")
    reviewed_frames: int
    area_m2: float | None = Field(description="Of the counted frames that have a scale.")
    reviewed_area_m2: float | None = Field(description="The part of it that gives densities.")
    mm_per_px: float | None = Field(description="The median resolution.")
    community: CommunityRow | None
    diversity: GroupDiversity | None
    no_diversity: str | None = Field(description="Why there is none.")
    no_cover: str | None = Field(description="Why it has none, if other groups have cover.")


class ComparedTransect(Record):
    """A unit of the intervals: a transect or a segment, or the part of one that is in a group."""

    name: str = Field(description="No two have the same.")
    group: int = Field(description="Its place in the comparison's `groups`, from 0.")
    volume_id: int
    transect: str | None = Field(description="Null for the frames that have none.")
    segment: int | None
    community: CommunityRow | None


class ComparedVolume(Record):
    id: int
    name: str = Field(description="With its id, if another chosen volume has the same name.")
    has_audit: bool
    is_measured: bool = Field(description="All of its frames have been checked for overlap.")
    no_density: str | None = Field(description="Why the found densities leave it out.")


class WarningKind(StrEnum):
    RESOLUTION = "resolution"
    REVIEW = "review"  # how completely the groups were reviewed
    AUDIT = "audit"
    LABELS = "labels"
    TRANSECTS = "transects"
    METADATA = "metadata"
    COVER = "cover"


class ComparisonWarning(Record):
    kind: WarningKind
    text: str = Field(description="Whole sentences.")


class GroupComparison(Record):
    selection: Selection = Field(description="With the volumes and the band that were used.")
    by_title: str = Field(description='What a group is, such as "Site".')
    band_unit: str = Field(description='Such as "m". Empty if it is not known.')
    volumes: list[ComparedVolume]
    groups: list[ComparedGroup]
    transects: list[ComparedTransect]
    all: TaxonDensities = Field(description="Without traces, substrates and artefacts.")
    labels: list[TaxonDensities] = Field(description="The most found first.")
    cover: list[TaxonCover] = Field(description="The commonest first.")
    sizes: list[TaxonSizes]
    community_taxa: list[ComparedTaxon] = Field(description="The columns of the matrix.")
    rarefied_to: int | None = Field(description="The fewest individuals of a group that has any.")
    labels_without_kind: list[int] = Field(description="While there are any, diversity is held.")
    warnings: list[ComparisonWarning]
