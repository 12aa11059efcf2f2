"""The columns by which images can be grouped, and the group that each gives an image."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api import comparison as api
from benthoscope.errors import InvalidInputError
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import listed
from benthoscope.metadata.attributes import PREFIX
from benthoscope.metadata.fill_values import number_in
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.records import FrameRecord
from benthoscope_gateway.volumes.names import distinct_names

SUBSTRATE, TRANSECT, _YEAR = "substrate", "transect", "year"
_TIMES = {_YEAR: "%Y", "month": "%Y-%m", "day": "%Y-%m-%d"}
JOINER, _MOST_JOINED = ",", 3
# The key, the image's field and the unit of each measurement.
_MEASUREMENTS = (
    ("depth", "depth_m", " m"),
    ("altitude", "altitude_m", " m"),
    ("latitude", "latitude", "°"),
    ("longitude", "longitude", "°"),
)
_USUAL_BANDS = 5
# With more different values, fractions are taken for measurements and not for names.
_MOST_NAMED_FRACTIONS = 20


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    images: int  # that have a value
    # It is None where the volume or its maps give the value, and not the image.
    value_of: Callable[[FrameRecord], str | float | None] | None = None
    values: int | None = None
    is_attribute: bool = False
    is_numeric: bool = False
    band: float | None = None
    unit: str = ""
    uses_time: bool = False

    def shown(self) -> api.GroupingColumn:
        return api.GroupingColumn.model_validate(replace(self, unit=self.unit.strip()))


class _Attribute(NamedTuple):
    spellings: list[str]
    by_volume: dict[int, Counter[str]]  # the images that have each value
    undated: Counter[int]  # those of them that have no time, by volume


class Columns:
    """Those for which some image of the volumes has a value."""

    def __init__(self, session: Session, volumes: Sequence[t.Volume]) -> None:
        self._session, self._volumes = session, volumes
        self._is_chosen = t.Image.volume_id.in_([volume.id for volume in volumes])
        sizes = select(t.Image.volume_id, func.count()).group_by(t.Image.volume_id)
        self._sizes = Counter(dict(session.execute(sizes.where(self._is_chosen)).all()))

    def named(self, by: str, band: float | None) -> list[Column]:
        """Return the column, or the columns of a key such as "site,year". The last has the band."""
        columns = {column.key: column for column in self._of_every_image()}
        if folded(by) not in columns:
            every = self._all(self._attributes())
            columns = {folded(column.key): column for column in every}
        keys = [by] if folded(by) in columns else by.split(JOINER, _MOST_JOINED - 1)
        if missing := [key.strip() for key in keys if folded(key) not in columns]:
            raise InvalidInputError(
                f"No image of the chosen volumes has a value for “{missing[0]}”. "
                f"Choose from: {listed([column.key for column in columns.values()])}"
            )
        *others, last = (columns[key] for key in dict.fromkeys(map(folded, keys)))
        if band and not last.is_numeric:
            raise InvalidInputError(f"“{last.key}” is no column of numbers, so it has no bands")
        return [*others, replace(last, band=band or last.band)]

    def shown(self) -> api.GroupingColumns:
        attributes, names = self._attributes(), distinct_names(self._volumes)
        columns = self._all(attributes)
        keys = [column.key for column in columns if column.is_attribute]
        volumes = [
            api.VolumeAttributes(
                volume_id=volume_id,
                name=name,
                images=self._sizes[volume_id],
                attributes={
                    key: _shared_value(own.by_volume[volume_id], self._sizes[volume_id])
                    for key, own in zip(keys, attributes, strict=True)
                    if volume_id in own.by_volume
                },
            )
            for volume_id, name in names.items()
        ]
        every = [*columns, *_by_year(columns)]
        if len(self._volumes) > 1:
            pair = [column for column in columns if column.key in (api.BY_VOLUME, TRANSECT)]
            every.append(Column(JOINER.join(c.key for c in pair), title_of(pair), pair[0].images))
        return api.GroupingColumns(columns=[column.shown() for column in every], volumes=volumes)

    def _all(self, attributes: Sequence[_Attribute]) -> list[Column]:
        volume, *others = [*self._of_every_image(), *self._of_metadata(), *self._of_maps()]
        times = {column.key: column for column in others if column.uses_time}
        taken = {column.key for column in (volume, *others)} - times.keys()
        own = []
        for attribute in attributes:
            column = _column_of(attribute, taken)
            # Her own year, month or day has the name. Only a year is written as the date's is.
            if of_date := times.get(folded(column.key)):
                others.remove(of_date)
                if of_date.key == _YEAR:
                    column = _filled(column, of_date, attribute.undated.total())
                else:
                    title = f"{of_date.title} of the date"
                    others.append(replace(of_date, key=title.lower(), title=title))
            own.append(column)
        return [volume, *own, *others]

    def _of_every_image(self) -> Iterator[Column]:
        images = self._sizes.total()
        yield Column(api.BY_VOLUME, "Volume", images, values=len(self._volumes))
        yield Column(TRANSECT, "Transect", images, lambda frame: frame.transect or None)
        yield Column("all", "All together", images, lambda _: "All", values=1)

    def _of_metadata(self) -> Iterator[Column]:
        fields = [t.Image.taken_at, *(getattr(t.Image, name) for _, name, _ in _MEASUREMENTS)]
        figures = (of(field) for field in fields for of in (func.count, func.min, func.max))
        row: Sequence[Any] = self._session.execute(select(*figures).where(self._is_chosen)).one()
        (timed, first, last), *measured = (row[at : at + 3] for at in range(0, len(row), 3))
        for key, form in _TIMES.items() if timed else ():
            is_one = first.strftime(form) == last.strftime(form)
            column = Column(key, key.capitalize(), timed, _time_as(form), uses_time=True)
            yield replace(column, values=1 if is_one else None)
        for (key, name, unit), (images, least, most) in zip(_MEASUREMENTS, measured, strict=True):
            if images:
                column = Column(key, key.capitalize(), images, attrgetter(name), unit=unit)
                yield replace(column, is_numeric=True, band=_round_band(most - least))

    def _of_maps(self) -> Iterator[Column]:
        maps = select(func.count(t.SubstrateMap.image_id.distinct()))
        images = 0
        for volume in self._volumes:
            surveys = surveys_of(volume.id).with_only_columns(t.CoverSurvey.id)
            images += self._session.scalars(maps.where(t.SubstrateMap.survey_id.in_(surveys))).one()
        if images:
            yield Column(SUBSTRATE, "Mapped substrate", images)

    def _attributes(self) -> list[_Attribute]:
        rows = select(t.Image.volume_id, t.Image.attributes, t.Image.taken_at.is_(None))
        rows = rows.where(self._is_chosen)
        rows = rows.where(t.Image.attributes.is_not(None)).execution_options(yield_per=5000)
        texts: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        undated = Counter[tuple[str, int]]()
        for volume_id, own, is_undated in self._session.connection().execute(rows):
            for name, text in (own or {}).items():
                texts[name, volume_id][text] += 1
                if is_undated:
                    undated[name, volume_id] += 1
        attributes: dict[str, _Attribute] = {}
        for (name, volume_id), values in texts.items():
            attribute = attributes.setdefault(folded(name), _Attribute([], {}, Counter()))
            attribute.undated[volume_id] += undated[name, volume_id]
            attribute.by_volume.setdefault(volume_id, Counter()).update(values)
            if name not in attribute.spellings:
                attribute.spellings.append(name)
        return [attributes[key] for key in sorted(attributes)]


def _time_as(form: str) -> Callable[[FrameRecord], str | None]:
    text_of = cache(lambda day: day.strftime(form))
    return lambda frame: text_of(frame.taken_at.date()) if frame.taken_at else None


def _column_of(attribute: _Attribute, taken: set[str]) -> Column:
    def text_of(frame: FrameRecord) -> str | None:
        return next(filter(None, map(frame.attributes.get, attribute.spellings)), None)

    name, texts = attribute.spellings[0], set[str]().union(*attribute.by_volume.values())
    numbers = [number for text in texts if (number := finite_number(text)) is not None]
    is_numeric, band = len(numbers) == len(texts), None
    most_named = api.MAX_GROUPS if all(map(float.is_integer, numbers)) else _MOST_NAMED_FRACTIONS
    if is_numeric and len(numbers) > most_named:
        band = _round_band(max(numbers) - min(numbers))
    is_taken = folded(name) in taken or folded(name).startswith(PREFIX)
    return Column(
        key=PREFIX + name if is_taken else name,
        title=name[0].upper() + name[1:] + " (attribute)" * is_taken,
        images=sum(own.total() for own in attribute.by_volume.values()),
        value_of=text_of,
        values=len(texts) if is_numeric else len({*map(folded, texts)}),
        is_attribute=True,
        is_numeric=is_numeric,
        band=band,
    )


def _filled(own: Column, of_date: Column, undated: int) -> Column:
    """Return her column, with the date's value where it has none."""
    images = of_date.images + undated
    if images == own.images:
        return own
    sources = [column.value_of for column in (own, of_date) if column.value_of]

    def value_of(frame: FrameRecord) -> str | float | None:
        return next(filter(None, (source(frame) for source in sources)), None)

    return replace(own, value_of=value_of, images=images, values=None, uses_time=True)


def finite_number(text: str) -> float | None:
    number = number_in(text)
    # A larger one is no measurement, and its band could not be worked out.
    return number if number is not None and abs(number) < 1e15 else None


def _round_band(extent: float) -> float:
    """Return the width, such as 10, 20 or 50, that gives a few bands."""
    least = min(max(extent / _USUAL_BANDS, api.NARROWEST_BAND), api.WIDEST_BAND) if extent else 1
    power = math.floor(math.log10(least))
    return next(width for n in (1, 2, 5, 10) if (width := float(f"{n}e{power}")) >= least)


def _shared_value(texts: Counter[str], images: int) -> str | None:
    ((text, count),) = texts.most_common(1)
    return text if count == images else None


def _by_year(columns: Sequence[Column]) -> Iterator[Column]:
    """Offer the commonest pairs, such as site and year. Any others can be asked for as well."""
    year = next((each for each in columns if folded(each.key) == _YEAR and each.values != 1), None)
    for each in columns:
        is_name = each.is_attribute and not each.band and 1 < (each.values or 0) <= api.MAX_GROUPS
        if year and is_name and each is not year and JOINER not in each.key:
            key, images = each.key + JOINER + year.key, min(each.images, year.images)
            yield Column(key, title_of([each, year]), images)


def title_of(columns: Sequence[Column]) -> str:
    first, *others = (column.title for column in columns)
    return " and ".join([first, *(title[0].lower() + title[1:] for title in others)])
