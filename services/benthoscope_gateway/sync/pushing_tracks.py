"""What a push to a volume of videos has to send. A track is one annotation with key frames."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.exchange import Plan, Push
from benthoscope.api.review import Status
from benthoscope.formats.annotations.biigle_video import KeyFrame, VideoAnnotation
from benthoscope.formats.marks import Context, Mark
from benthoscope.formats.moments import moments_of
from benthoscope.geometry.shapes import Shape
from benthoscope.wording import counted
from benthoscope_gateway.annotations.settling.merges import keepers_in
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.exports import VolumeImages, context_of, every_annotation
from benthoscope_gateway.exchange.links import links_on, videos_by_remote_id
from benthoscope_gateway.sync import label_choices
from benthoscope_gateway.sync.biigle_videos import BiigleVideos, VideoListing, VideoRecord
from benthoscope_gateway.sync.choosing import annotations_to_send, on_automatic_outlines
from benthoscope_gateway.sync.key_frames import Course, common_shape, fingerprint, gaps_of
from benthoscope_gateway.sync.label_map import LabelMap
from benthoscope_gateway.sync.track_matching import Sighting, Track, match_by_links, match_by_place

# At a frame's very start, a browser may still show the one before. This is within any frame.
_INTO_THE_FRAME_S = 0.004
# An animal that frames have lacked for longer gets a gap, so that its shape does not drift across.
_LONGEST_BRIDGE_S = 5
_SAME_LENGTH_S = 1
_NOTES = {
    "changed": "The key frames of {} are replaced, since the track has grown, or has been split, "
    "joined or corrected here",
    "theirs": "The server keeps its own key frames for {}. A push does not replace what was drawn "
    "or changed there",
    "split": "Left out {} that you have split off here. The server's annotation holds both parts, "
    "and was drawn or changed there, so split it there",
    "joined": "The server keeps several annotations for {} that you have joined here, since they "
    "were drawn or changed there, or differ in shape. Link them there",
    "deleted": "Left out {} that had been sent or pulled before, and since deleted there",
    "staying": "A push deletes nothing, so the server keeps {} that you have deleted here",
}


@dataclass
class TrackChange:
    """What the other server lacks of one of our tracks."""

    video_id: int  # on the other server
    region_ids: list[int]
    shape: Shape
    annotation: str | None  # Its id on the other server, or None if it is yet to be created.
    missing: list[int]  # labels
    present: list[int] = field(default_factory=list)
    # As they are to be. There are none if the annotation's are somebody's work over there.
    key_frames: list[KeyFrame] = field(default_factory=list)
    is_reshaped: bool = False  # the annotation has others now
    absorbs: list[str] = field(default_factory=list)  # annotations that were joined to it here
    fingerprints: list[str] = field(default_factory=list)  # of it and those, as they are now
    stays_apart: list[str] = field(default_factory=list)  # joined here, but not to be joined there


def plan_track_push(
    backends: Backends, volume: t.Volume, videos: BiigleVideos, push: Push
) -> tuple[Plan, list[TrackChange]]:
    """Compare the volume with the other server. Return a summary, and the changes to send."""
    db, survey = backends.db, videos.survey
    title, files, usable = survey.title(), survey.images(), survey.labels()
    own_images = VolumeImages(db, volume)
    facts = dict(own_images.items())
    with db.reading() as session:
        ours = context_of(session, volume, facts)
        links = links_on(session, survey.target, t.Image.volume_id == volume.id)
        earlier = label_choices.recall(session, volume.id, survey.target)
        matched = videos_by_remote_id(session, volume.id, survey, files)
        animals = _animals(session, volume.id)
        keepers = keepers_in(session, volume.id)
    annotated = {video for video, _ in animals.values()}
    records = {k: videos.record(k) for k, v in matched.items() if links or v.filename in annotated}
    names = {
        key: matched[key].filename for key in records if _is_alike(matched[key], records[key], ours)
    }
    listing = videos.annotations(names)
    ours.notes += listing.marked.notes

    video_ids = {name: key for key, name in names.items()}
    moments = moments_of(facts)
    frame_ids = {name: video_ids[m.video] for name, m in moments.items() if m.video in video_ids}
    every = every_annotation(db, volume, own_images)
    here, by_models = annotations_to_send(every, ours, frame_ids, links.keys(), push.everything)
    if by_models:
        ours.notes.append(
            f"Only a model has accepted {counted(by_models, 'sighting')}. The server will name "
            "you as the author, and keeps no confidence for videos"
        )
    tracks: dict[str, dict[object, Track]] = defaultdict(lambda: defaultdict(Track))
    times: dict[str, list[float]] = defaultdict(list)
    for name in sorted(frame_ids, key=lambda name: moments[name].seconds):
        video, seconds, _ = moments[name]
        times[video].append(seconds)
        for marks in here.get(name, ()):
            # One that was accepted since the tracks were read is sent by the next push.
            if animal := animals.get(int(marks[0].group)):
                duration_s = records[video_ids[video]].duration or 0
                _add_sighting(tracks[video][animal[1]], marks, times[video], duration_s)
    for region_id, link in links.items():
        if animal := animals.get(keepers.get(region_id, region_id)):
            tracks[animal[0]][animal[1]].links.append(link)

    planner = _Planner(listing, LabelMap(ours.labels, usable, push.labels, earlier), links)
    changes = [
        change
        for key, name in names.items()
        for change in planner.changes(key, name, list(tracks[name].values()))
    ]
    ours.notes += planner.notes()
    ours.notes += on_automatic_outlines(planner.sent_marks)
    plan = Plan(
        target=title,
        new=sum(not change.annotation for change in changes),
        relabelled=sum(bool(change.annotation and change.missing) for change in changes),
        moved=sum(change.is_reshaped for change in changes),
        already_there=sum(not change.missing and not change.is_reshaped for change in changes),
        labels=planner.labels.planned(),
        remote_labels=planner.labels.offered(),
        notes=ours.notes,
    )
    return plan, changes


def _animals(session: Session, volume_id: int) -> dict[int, tuple[str, str | int]]:
    """Return each annotation's video and animal, which is its track or else itself."""
    regions = select(t.Region.id, t.Region.track, t.Image.filename).join(t.Image)
    regions = regions.where(t.Image.volume_id == volume_id, t.Region.status == Status.ACCEPTED)
    return {
        key: (filename.rpartition("/")[0], track or key)
        for key, track, filename in session.execute(regions)
    }


def _is_alike(video: t.Video, theirs: VideoRecord, ours: Context) -> bool:
    """Return whether places in our video mean the same in theirs, and tell the user if not."""
    name = video.filename
    frames = (f for f in ours.images.values() if f.moment and f.moment.video == name)
    size = next((facts.size for facts in frames), None)
    if not theirs.duration:
        problem = "the server has not processed it"
    elif video.length_s and abs(video.length_s - theirs.duration) > _SAME_LENGTH_S:
        problem = f"it is {video.length_s:,.1f} s long here, and {theirs.duration:,.1f} s there"
    elif size and theirs.width and size != (theirs.width, theirs.height):
        problem = f"it is {size[0]} x {size[1]} px here, and {theirs.width} x {theirs.height} there"
    else:
        if not theirs.width and theirs.size and video.size_bytes not in (0, theirs.size):
            ours.notes.append(
                f"The server has another file for {name}. Its places are right only if both files "
                "have the same width and height"
            )
        return True
    ours.notes.append(f"Nothing is sent for the video {name}, since {problem}")
    return False


def _add_sighting(
    track: Track, marks: Sequence[Mark], frame_times: Sequence[float], duration_s: float
) -> None:
    """Add a sighting on the last of the frames, whose times are in order."""
    seconds, follows_gap = min(round(frame_times[-1] + _INTO_THE_FRAME_S, 3), duration_s), False
    if track.sightings:
        last_s = track.sightings[-1].seconds
        if seconds <= last_s:
            return
        between = bisect_left(frame_times, frame_times[-1]) - bisect_right(frame_times, last_s)
        follows_gap = between > 0 and seconds - last_s > _LONGEST_BRIDGE_S
    track.sightings.append(Sighting(int(marks[0].group), seconds, follows_gap, marks))


class _Planner:
    """Works out the changes, video by video, and counts what the user should hear."""

    def __init__(
        self, listing: VideoListing, labels: LabelMap, links: Mapping[int, t.RemoteLink]
    ) -> None:
        self._listing, self.labels = listing, labels
        self._linked = {link.annotation for link in links.values()}
        self._sent = {each for link in links.values() for each in link.sent_key_frames or ()}
        self._there: dict[str, dict[str, VideoAnnotation]] = defaultdict(dict)
        for each in listing.annotations:
            if each.id in listing.shapes and not each.marks_lasers:
                self._there[each.video][each.id] = each
        self._counts: Counter[str] = Counter()
        self.sent_marks: list[Mark] = []

    def notes(self) -> Iterator[str]:
        for name, text in _NOTES.items():
            if count := self._counts[name]:
                yield text.format(counted(count, "track"))

    def changes(self, video_id: int, video: str, tracks: list[Track]) -> Iterator[TrackChange]:
        there = self._there[video]
        match_by_links(tracks, there)
        rewritten = {
            key
            for track in tracks
            if track.sightings and self._may_rewrite(track, there)
            for key in track.annotations
        }
        loose = []
        for track in tracks:
            if track.sightings and not track.annotations:
                kept = {link.annotation for link in track.links} & (there.keys() - rewritten)
                courses = (Course(there[key].key_frames) for key in kept)
                if any(track.course.distance_to(course) is not None for course in courses):
                    self._counts["split"] += 1
                else:
                    loose.append(track)
        taken = {key for track in tracks for key in track.annotations}
        free = [annotation for key, annotation in there.items() if key not in taken]
        match_by_place(loose, free, self._share_a_label)
        taken.update(key for track in loose for key in track.annotations)
        self._counts["staying"] += len(self._linked & there.keys() - taken)
        for track in tracks:
            if track.sightings and track.annotations:
                yield self._update(video_id, track, there)
        for track in loose:
            if track.annotations:
                continue
            if track.links and not any(link.annotation in there for link in track.links):
                self._counts["deleted"] += 1
            elif (change := self._creation(video_id, track)).missing:
                yield change

    def _share_a_label(self, track: Track, annotation: str) -> bool:
        own = {self.labels.resolve(mark.label) for each in track.sightings for mark in each.marks}
        return not own.isdisjoint(self._listing.label_ids[annotation])

    def _may_rewrite(self, track: Track, there: Mapping[str, VideoAnnotation]) -> bool:
        """Return whether the track's annotations are as we sent them, and can become one.

        Anything else is somebody's work over there, and neither server could undo its loss.
        """
        shapes = {self._listing.shapes[key] for key in track.annotations}
        found = {fingerprint(there[key].key_frames) for key in track.annotations}
        # The answer to its creation was lost, if it has no link and is just what we would send.
        is_unlinked = self._linked.isdisjoint(track.annotations)
        expected = {fingerprint(track.key_frames(shape)) for shape in shapes if is_unlinked}
        return len(shapes) == 1 and all(each in self._sent or each in expected for each in found)

    def _creation(self, video_id: int, track: Track) -> TrackChange:
        shape = common_shape(each.marks[0] for each in track.sightings)
        missing = self.labels.missing([each.marks for each in track.sightings], None, set())
        region_ids = [each.region_id for each in track.sightings]
        if missing:
            self.sent_marks += [each.marks[0] for each in track.sightings]
        return TrackChange(video_id, region_ids, shape, None, missing, [], track.key_frames(shape))

    def _update(
        self, video_id: int, track: Track, there: Mapping[str, VideoAnnotation]
    ) -> TrackChange:
        first, *others = (there[key] for key in track.annotations)
        present = {key for each in track.annotations for key in self._listing.label_ids[each]}
        links = (link for link in track.links if link.annotation in track.annotations)
        had = present.union(*(link.remote_label_ids for link in links))
        given = [label.name for each in (first, *others) for label in each.labels]
        missing = self.labels.missing([each.marks for each in track.sightings], given, had)
        region_ids, shape = [s.region_id for s in track.sightings], self._listing.shapes[first.id]
        change = TrackChange(video_id, region_ids, shape, first.id, missing, sorted(present))
        if not self._may_rewrite(track, there):
            change.stays_apart = [each.id for each in others]
            if others:
                self._counts["joined"] += 1
            elif not Course(first.key_frames).covers(track.course):
                self._counts["theirs"] += 1
            return change
        change.key_frames, change.absorbs = track.key_frames(shape), [each.id for each in others]
        change.fingerprints = [fingerprint(each.key_frames) for each in (first, *others)]
        is_same = change.fingerprints == [fingerprint(change.key_frames)]
        if not is_same or gaps_of(first.key_frames) != gaps_of(change.key_frames):
            change.is_reshaped = True
            self._counts["changed"] += 1
            self.sent_marks += [each.marks[0] for each in track.sightings]
        return change
