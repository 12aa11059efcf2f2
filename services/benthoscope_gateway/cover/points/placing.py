"""Places a survey's points on the images that have none yet."""

from collections.abc import Sequence
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry
from sqlalchemy import Select, false, select
from sqlalchemy.orm import Session

from benthoscope.api.cover import PointDesign
from benthoscope.arrays import Floats
from benthoscope.cover.placing import open_area, place_points, rank_of, spaced_frames
from benthoscope.ecology.seabed import shape_of_map
from benthoscope_gateway.annotations.sample_points import revise
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.derived import frame_index
from benthoscope_gateway.volumes.zones import zones_of


class Turn(NamedTuple):
    """An image that is due its points."""

    image_id: int
    is_chosen: bool  # False if others show its seabed
    near_strip: list[list[float]] | None  # of an oblique frame


class Placed(NamedTuple):
    image_id: int
    image_name: str
    points: Floats
    no_points: t.NoPoints | None


def name_for_seed(image: t.Image) -> str:
    """Return what an image's random numbers follow from. It is the same on every server."""
    return f"{image.sha256} {image.filename}"


def waiting_images(survey: t.CoverSurvey) -> Select[int]:
    """Return a query of the ids of the usable images that have not had their turn."""
    done = select(t.SurveyImage.id).filter_by(survey_id=survey.id, image_id=t.Image.id)
    usable = select(t.Image.id).filter_by(volume_id=survey.volume_id, unusable=False)
    if survey.design == PointDesign.IMPORTED:
        return usable.where(false())
    return usable.where(~done.exists())


def turns_of(session: Session, survey: t.CoverSurvey) -> list[Turn]:
    """Return the waiting images that measuring could read, along the path. Use a snapshot."""
    readable = waiting_images(survey).where(t.Image.seabed_share.is_not(None))
    waiting = set(session.scalars(readable))
    frames = frame_index(session, survey.volume).along_path()
    spaced = spaced_frames([frame.owned_share for frame in frames])
    return [
        Turn(
            frame.image_id,
            is_spaced or not survey.skips_overlap,
            frame.perspective["near_strip"] if frame.perspective else None,
        )
        for frame, is_spaced in zip(frames, spaced, strict=True)
        if frame.image_id in waiting
    ]


def draw_points(session: Session, survey: t.CoverSurvey, turns: Sequence[Turn]) -> list[Placed]:
    """Work out where the images' points lie. Nothing is stored."""
    zones = [(z.left, z.top, z.right, z.bottom) for z in zones_of(session, survey.volume_id)]
    by_id = {turn.image_id: turn for turn in turns}
    placed = []
    for image in session.scalars(select(t.Image).where(among(t.Image.id, by_id)).order_by("id")):
        turn, name = by_id[image.id], name_for_seed(image)
        area = open_area((image.width, image.height), survey.margin, zones, _seabed(image, turn))
        count = survey.points_per_image or 0
        if not turn.is_chosen:
            area = shapely.Polygon()
        points = place_points(area, count, survey.design, survey.seed, name)
        reason = t.NoPoints.NO_ROOM if turn.is_chosen else t.NoPoints.OVERLAP
        placed.append(Placed(image.id, name, points, None if len(points) else reason))
    return placed


def _seabed(image: t.Image, turn: Turn) -> list[BaseGeometry]:
    shapes: list[BaseGeometry] = [shapely.Polygon(turn.near_strip)] if turn.near_strip else []
    if image.seabed_map:
        size = image.width, image.height
        shapes.append(shapely.transform(shape_of_map(image.seabed_map), lambda xy: xy * size))
    return shapes


def store_placed(session: Session, survey: t.CoverSurvey, placed: Sequence[Placed]) -> None:
    """Store the points of those images that still wait. The caller has locked the survey."""
    named = among(t.Image.id, (each.image_id for each in placed))
    waiting = set(session.scalars(waiting_images(survey).where(named)))
    placed = [each for each in placed if each.image_id in waiting]
    images = [{"image_id": each.image_id, "no_points": each.no_points} for each in placed]
    points = [
        {"image_id": image_id, "x": x, "y": y, "number": n, "rank": rank_of(survey.seed, name, n)}
        for image_id, name, places, _ in placed
        for n, (x, y) in enumerate(places.tolist(), start=1)
    ]
    insert_rows(session, t.SurveyImage, images, survey_id=survey.id)
    insert_rows(session, t.SamplePoint, points, survey_id=survey.id)
    revise(session, [survey.id])
