"""Which of our images and regions are which on another server."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.formats.names import match_filenames
from benthoscope.wording import counted
from benthoscope_gateway.annotations.settling.merges import keepers_in
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.remote_survey import RemoteImage, RemoteSurvey, origin_of

_DELETED = Status.REJECTED, Status.UNREVIEWED


def links_on(
    session: Session, target: str | None, chosen: ColumnElement[bool]
) -> dict[int, t.RemoteLink]:
    """Return the links to that server by region id, for a condition on regions or images."""
    if target is None:
        return {}
    links = select(t.RemoteLink).filter_by(target=target).join(t.Region).join(t.Image)
    return {link.region_id: link for link in session.scalars(links.where(chosen))}


def links_of_the_deleted(
    session: Session, target: str, volume_id: int
) -> list[tuple[str, t.Region]]:
    """Return the regions that were rejected or taken back here, each after its id over there."""
    linked = select(t.RemoteLink.annotation, t.Region).filter_by(target=target).join(t.Region)
    linked = linked.where(t.Region.image.has(volume_id=volume_id))
    deleted = [*session.execute(linked.where(t.Region.status.in_(_DELETED)))]
    keepers = keepers_in(session, volume_id)
    for annotation, merged in session.execute(linked.where(t.Region.status == Status.MERGED)).all():
        if (keeper := session.get_one(t.Region, keepers[merged.id])).status in _DELETED:
            deleted.append((annotation, keeper))
    return deleted


def note_on_the_deleted(count: int) -> list[str]:
    """Return what a pull says of the annotations that it has left out for being deleted here."""
    note = (
        f"The server still has {counted(count, 'annotation')} that you have deleted here. "
        "A pull does not bring those back"
    )
    return [note] if count else []


def linked_tracks(session: Session, target: str | None, volume_id: int) -> dict[str, str]:
    """Return our track for each of the other server's annotations that has one here."""
    linked = select(t.RemoteLink.annotation, t.Region.track).filter_by(target=target)
    linked = linked.join(t.Region).filter_by(status=Status.ACCEPTED).join(t.Image)
    rows = session.execute(linked.filter_by(volume_id=volume_id).order_by(t.Region.id.desc()))
    return {annotation: track for annotation, track in rows if track}


def videos_by_remote_id(
    session: Session, volume_id: int, survey: RemoteSurvey, files: Sequence[RemoteImage]
) -> dict[int, t.Video]:
    """Match the other server's videos to ours: those that we have pulled, and others by name."""
    videos = session.scalars(select(t.Video).filter_by(volume_id=volume_id)).all()
    by_stamp = {video.stamp: video for video in videos}
    pulled = {f.id: by_stamp[stamp] for f in files if (stamp := origin_of(survey, f)) in by_stamp}
    # Ids are the server's own, so another of its volumes may have the same files under others.
    free = {
        video.filename: video
        for video in videos
        if not (pulled and (video.stamp or "").startswith(f"{survey.web.site} "))
    }
    others = {file.name: file.id for file in files if file.id not in pulled}
    return pulled | {others[name]: free[own] for name, own in match_filenames(others, free).items()}


def images_by_our_names(
    session: Session, volume_id: int, survey: RemoteSurvey, images: Sequence[RemoteImage]
) -> list[RemoteImage]:
    """Rename remote images. One that we have pulled keeps its name here, and no other takes it."""
    pulled = select(t.Image.origin, t.Image.filename).filter_by(volume_id=volume_id)
    pulled = pulled.where(t.Image.origin.startswith(f"{survey.web.site} ", autoescape=True))
    ours = {row.origin: row.filename for row in session.execute(pulled)}
    # Ids are the server's own, so another of its surveys may have the same files under others.
    is_source = any(origin_of(survey, image) in ours for image in images)
    taken = set(ours.values()) if is_source else set()
    return [
        replace(
            image,
            name=ours.get(origin_of(survey, image))
            or (f"{image.id}/{image.name}" if image.name in taken else image.name),
        )
        for image in images
    ]


def remember(
    session: Session,
    links: dict[int, t.RemoteLink],
    target: str,
    region_id: int,
    annotation: str,
    label_ids: Iterable[int],
) -> t.RemoteLink:
    """Link a region to an annotation on another server.

    Labels stay on the link, so that one that is taken off over there is not sent again.
    """
    link = links.get(region_id) or t.RemoteLink(
        region_id=region_id, target=target, annotation=annotation, remote_label_ids=[]
    )
    link.annotation = annotation
    link.remote_label_ids = sorted({*link.remote_label_ids, *label_ids})
    session.add(link)
    return link
