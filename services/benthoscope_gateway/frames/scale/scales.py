"""Each frame's scale, and whether it is held back until a person has looked at it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.frames import Footprint, Optics, ScaleHold, ScaleSource
from benthoscope.api.perspective import CameraSetup, FixedScale, Perspective, TiltSource
from benthoscope.arrays import Floats
from benthoscope.ecology import scale
from benthoscope.ecology.planes import COMMON_VIEW_DEG, Plane, image_area, levelling
from benthoscope.geometry.homographies import carry_points
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.path import (
    PathEntry,
    PathImage,
    camera_of,
    dots_in_use,
    optics_of,
    rules_of,
)
from benthoscope_gateway.frames.scale.cameras import (
    Camera,
    cameras_along,
    can_be_oblique,
    folder_of,
)

# An altimeter that has lost the seabed writes zero, or a number such as 999.
HIGHEST_M = 100
# With less surround than this, it hardly matters whether a footprint includes it.
_THIN_SURROUND = 0.02
# A camera with fewer scales than this is compared with the whole volume.
_FEWEST_FOR_A_CAMERA = 3
# Of the image's longer side. Drawn dots that are closer may be a slip of the hand.
_DOUBTFUL_SPACING = 0.02
# Any real spacing falls outside these once metres are taken for centimetres, or the reverse.
_LIKELY_SPACINGS_M = (0.02, 2)
_NOTHING_FIXED = FixedScale()


class Scale(NamedTuple):
    metres_per_px: float  # under an oblique camera, it is only typical of the near strip
    source: ScaleSource
    image_m2: float  # of the whole rectangle or the near strip, with its surround and its zones
    hold: ScaleHold | None = None
    usual_metres_per_px: float | None = None  # given where the scale is held back
    height_m: float | None = None  # given for an oblique camera


class View(NamedTuple):
    """How a frame shows the seabed."""

    size_wh: tuple[int, int]
    scale: Scale | None  # It may be held back.
    hold: ScaleHold | None  # A frame without a scale may have one too.
    perspective: Perspective | None = None  # None for a camera that looks straight down
    # It carries pixels to metres on the seabed. None without a scale, and where the scale is even.
    to_metres: Floats | None = None

    @property
    def countable(self) -> Floats:
        """The corners of the convex part in which animals count: the near strip, or the frame."""
        if self.perspective:
            return np.array(self.perspective.near_strip)
        width, height = self.size_wh
        return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def views_of(session: Session, volume: t.Volume, path: Sequence[PathEntry]) -> dict[int, View]:
    """Return the view of every frame on the path, by image id."""
    return views_with(volume, path, cameras_along(session, volume, path))


def views_with(
    volume: t.Volume, path: Sequence[PathEntry], cameras: Sequence[Camera]
) -> dict[int, View]:
    planes = {key: plane for camera in cameras for key, plane in camera.planes.items()}
    doubts = {key: doubt for camera in cameras for key, doubt in camera.doubts.items()}
    slight = {key: gradient for camera in cameras for key, gradient in camera.slight_tilts()}
    setups, optics = {camera.name: camera.setup for camera in cameras}, optics_of(volume)
    sources = _Sources(optics, rules_of(volume).footprint, planes, setups)
    scales = _scales([entry.image for entry in path if entry.image.id not in doubts], sources)
    views = {}
    for image in (entry.image for entry in path):
        own, plane, perspective = scales.get(image.id), planes.get(image.id), None
        hold = own.hold if own else None
        if image.id in doubts:
            hold = doubts[image.id].hold
        elif not own and needs_found_dots(image, is_oblique=bool(plane)):
            hold = ScaleHold.UNCONFIRMED_DOTS
        in_use, to_metres = None if hold else own, None
        if plane:
            height_m = in_use.height_m if in_use else None
            perspective = _perspective(plane, setups[camera_of(image)], height_m)
            to_metres = plane.to_metres(height_m) if height_m else None
        elif in_use and image.id in slight:
            to_metres = _under_a_slight_tilt(image, in_use, slight[image.id], optics)
        views[image.id] = View((image.width, image.height), own, hold, perspective, to_metres)
    return views


def _under_a_slight_tilt(
    image: PathImage, flat: Scale, gradient: complex, optics: Optics
) -> Floats:
    """Return the matrix to metres that agrees with the flat scale where that was measured."""
    size_wh, dots = (image.width, image.height), dots_in_use(image)
    matrix = levelling(size_wh, gradient, optics.field_of_view_deg or COMMON_VIEW_DEG)
    if flat.source == ScaleSource.METADATA:
        unit_m = math.sqrt(flat.image_m2 / image_area(matrix, size_wh))
    elif flat.source == ScaleSource.GIVEN:
        unit_m = flat.metres_per_px / math.hypot(*matrix[:2, 0])
    elif flat.source == ScaleSource.HEIGHT or not dots:
        # The line of sight is longer than the height by as much as the seabed is foreshortened.
        unit_m = flat.metres_per_px * np.linalg.det(matrix[:2, :2])
    else:
        # The lasers' spacing is square to their beams, so it is not foreshortened.
        ends = carry_points(levelling(size_wh, gradient, None), np.reshape(dots, (2, 2)))
        unit_m = flat.metres_per_px * scale.length_px(dots) / math.dist(*ends)
    return np.asarray(matrix * [[unit_m], [unit_m], [1]])


def _perspective(plane: Plane, setup: CameraSetup, height_m: float | None) -> Perspective:
    return Perspective(
        tilt_from=setup.tilt_from or TiltSource.GIVEN,
        tilt_deg=round(plane.tilt_deg, 2),
        near_strip=plane.near_strip.round(3).tolist(),
        near_share=round(plane.near_share, 4),
        height_m=height_m,
    )


class _Sources(NamedTuple):
    """What a volume's scales follow from, besides its images."""

    optics: Optics
    footprint: Footprint | None
    planes: Mapping[int, Plane]  # by image id, for oblique cameras
    setups: Mapping[str, CameraSetup]

    def best(self, image: PathImage) -> Scale | None:
        """Return the scale from the most reliable source that the image has."""
        by_dots = self._by_dots(image)
        if by_dots and by_dots.source == ScaleSource.DRAWN:
            return by_dots
        # One number does not say where in an oblique frame it holds.
        if (image.metres_per_px or image.area_m2) and image.id not in self.planes:
            return _by_metadata(image, self.footprint)
        return by_dots or self.by_height(image) or self._by_width(image)

    def by_height(self, image: PathImage) -> Scale | None:
        height_m = image.altitude_m if 0 < (image.altitude_m or 0) < HIGHEST_M else None
        height_m = height_m or self._fixed(image).height_m
        if plane := self.planes.get(image.id):
            return _oblique_scale(plane, height_m, ScaleSource.HEIGHT)
        if not height_m or not self.optics.field_of_view_deg:
            return None
        metres_per_px = scale.by_height(height_m, self.optics.field_of_view_deg, image.width)
        return _scale(image, metres_per_px, ScaleSource.HEIGHT)

    def _by_width(self, image: PathImage) -> Scale | None:
        width_m = self._fixed(image).view_width_m
        if not width_m or image.id in self.planes:
            return None
        return _scale(image, width_m / image.width, ScaleSource.GIVEN)

    def _fixed(self, image: PathImage) -> FixedScale:
        if not can_be_oblique(image):
            return _NOTHING_FIXED
        return self.setups[camera_of(image)].scale_within(folder_of(image))

    def _by_dots(self, image: PathImage) -> Scale | None:
        dots, spacing_m = dots_in_use(image), self.optics.laser_spacing_m
        if not dots or not spacing_m:
            return None
        source = ScaleSource.DRAWN if image.drawn_dots else ScaleSource.LASERS
        if plane := self.planes.get(image.id):
            return _oblique_scale(plane, plane.height_by_lasers(dots, spacing_m), source)
        return _scale(image, scale.by_lasers(dots, spacing_m), source)


def _scales(images: Sequence[PathImage], sources: _Sources) -> dict[int, Scale]:
    """Return the scales by image id, for the frames that have a source of scale."""
    candidates = ((image, sources.best(image)) for image in images)
    scaled = [(image, frame_scale) for image, frame_scale in candidates if frame_scale]
    trusted = [
        (image, frame_scale) for image, frame_scale in scaled if _is_trusted(image, frame_scale)
    ]
    usual, doubted_cameras = _UsualScales(trusted), _cameras_with_wrong_heights(trusted, sources)
    scales = {}
    for image, frame_scale in scaled:
        scales[image.id] = frame_scale
        if frame_scale.hold or _is_confirmed(image, frame_scale) or _is_mapped(image, frame_scale):
            continue
        if frame_scale.source == ScaleSource.HEIGHT and camera_of(image) in doubted_cameras:
            hold = ScaleHold.HEIGHT_DISAGREES
        elif _rests_on_an_unlikely_spacing(frame_scale, sources.optics):
            hold = ScaleHold.UNLIKELY_SPACING
        elif not usual.includes(image, frame_scale):
            hold = ScaleHold.UNUSUAL
        else:
            continue
        scales[image.id] = frame_scale._replace(
            hold=hold, usual_metres_per_px=usual.for_image(image)
        )
    return scales


def needs_found_dots(image: PathImage, is_oblique: bool = False) -> bool:
    """Return whether found dots would give the image its scale, but nobody has ruled on them."""
    is_open = image.found_dots and image.drawn_dots is None and not image.dot_ruling
    return bool(is_open and (is_oblique or not (image.metres_per_px or image.area_m2)))


def _oblique_scale(plane: Plane, height_m: float | None, source: ScaleSource) -> Scale | None:
    if not height_m:
        return None
    strip_m2 = plane.strip_m2 * height_m**2
    return Scale(plane.metres_per_px * height_m, source, strip_m2, height_m=height_m)


def _scale(image: PathImage, metres_per_px: float, source: ScaleSource) -> Scale:
    return Scale(metres_per_px, source, image.width * image.height * metres_per_px**2)


def _by_metadata(image: PathImage, footprint: Footprint | None) -> Scale:
    """A footprint may be that of the whole image or of its seabed. A pixel's size is clear."""
    seabed_share = image.seabed_share or 1
    has_surround = seabed_share < 1 - _THIN_SURROUND
    # A footprint that was imported overrules the pixel size in a GeoTIFF.
    pixel_m = None if image.area_m2 and _has_its_maps_pixel_size(image) else image.metres_per_px
    if pixel_m and (has_surround or not image.area_m2):
        return _scale(image, pixel_m, ScaleSource.METADATA)
    image_m2 = image.area_m2 or 0
    if footprint == Footprint.SEABED:
        image_m2 /= seabed_share
    metres_per_px = pixel_m or scale.by_footprint(image_m2, image.width, image.height)
    hold = ScaleHold.UNCLEAR_FOOTPRINT if has_surround and not footprint else None
    return Scale(metres_per_px, ScaleSource.METADATA, image_m2, hold)


def _has_its_maps_pixel_size(image: PathImage) -> bool:
    if not image.ground_steps or not image.metres_per_px:
        return False
    return math.isclose(image.metres_per_px, scale.by_ground_steps(image.ground_steps))


def _is_mapped(image: PathImage, frame_scale: Scale) -> bool:
    """Return whether the scale is a GeoTIFF's own. A map may have any, so none is unusual."""
    return frame_scale.metres_per_px == image.metres_per_px and _has_its_maps_pixel_size(image)


def _rests_on_an_unlikely_spacing(frame_scale: Scale, optics: Optics) -> bool:
    narrowest_m, widest_m = _LIKELY_SPACINGS_M
    is_from_dots = frame_scale.source in (ScaleSource.LASERS, ScaleSource.DRAWN)
    return is_from_dots and not narrowest_m <= (optics.laser_spacing_m or 0) <= widest_m


def _is_confirmed(image: PathImage, frame_scale: Scale) -> bool:
    """Return whether a person has confirmed this scale. That lapses when the scale changes."""
    return math.isclose(image.confirmed_scale or 0, frame_scale.metres_per_px, rel_tol=1e-6)


def _is_trusted(image: PathImage, frame_scale: Scale) -> bool:
    """Return whether this scale counts towards the survey's usual scale."""
    if image.unusable or frame_scale.hold or _is_mapped(image, frame_scale):
        return False
    return _is_confirmed(image, frame_scale) or not _may_be_a_slip(image, frame_scale)


def _may_be_a_slip(image: PathImage, frame_scale: Scale) -> bool:
    if frame_scale.source != ScaleSource.DRAWN or not image.drawn_dots:
        return False
    return scale.length_px(image.drawn_dots) < _DOUBTFUL_SPACING * max(image.width, image.height)


def _sizes(image: PathImage, frame_scale: Scale) -> tuple[float, float]:
    """Return the side of a pixel and of the frame in metres, from the area that would count."""
    if frame_scale.height_m:
        pixel_m = frame_scale.metres_per_px
        return pixel_m, pixel_m * math.sqrt(image.width * image.height)
    return scale.by_footprint(frame_scale.image_m2, image.width, image.height), math.sqrt(
        frame_scale.image_m2
    )


class _UsualScales:
    """Each camera has its own usual scale, if it has enough frames to tell."""

    def __init__(self, trusted: Sequence[tuple[PathImage, Scale]]) -> None:
        pixel_sides, frame_sides, by_camera = [], [], defaultdict(list)
        for image, frame_scale in trusted:
            pixel_m, frame_m = _sizes(image, frame_scale)
            pixel_sides.append(pixel_m)
            frame_sides.append(frame_m)
            by_camera[camera_of(image)].append(pixel_m)
        self._pixel, self._frame = (
            scale.UsualScale.of(pixel_sides),
            scale.UsualScale.of(frame_sides),
        )
        self._by_camera = {
            camera: scale.UsualScale.of(sides)
            for camera, sides in by_camera.items()
            if len(sides) >= _FEWEST_FOR_A_CAMERA
        }

    def includes(self, image: PathImage, frame_scale: Scale) -> bool:
        pixel_m, frame_m = _sizes(image, frame_scale)
        if usual := self._by_camera.get(camera_of(image)):
            return usual.includes(pixel_m)
        if not self._pixel or not self._frame:
            # With nothing to compare it with, only a doubtful pair of dots is held back.
            return not _may_be_a_slip(image, frame_scale)
        # Mosaics differ in size but not in their pixels. Cameras on one vehicle do the opposite.
        return self._pixel.includes(pixel_m) or self._frame.includes(frame_m)

    def for_image(self, image: PathImage) -> float | None:
        usual = self._by_camera.get(camera_of(image), self._pixel)
        return usual.value if usual else None


def _cameras_with_wrong_heights(
    trusted: Sequence[tuple[PathImage, Scale]], sources: _Sources
) -> set[str]:
    """A zoomed lens, or a field of view that was given for air, shows against a better source."""
    ratios = defaultdict(list)
    for image, frame_scale in trusted:
        if frame_scale.source != ScaleSource.HEIGHT and (by_height := sources.by_height(image)):
            ratios[camera_of(image)].append(by_height.metres_per_px / frame_scale.metres_per_px)
    return {
        camera
        for camera, camera_ratios in ratios.items()
        if len(camera_ratios) >= _FEWEST_FOR_A_CAMERA and scale.disagree(camera_ratios)
    }
