"""The records that every format is read into, and written from."""

from benthoscope.formats.marks.context import UNLABELLED, AnnotatedImage, Context, CpcePaths, View
from benthoscope.formats.marks.image_facts import ImageFacts, LabelledStretch, Tag, VideoTime
from benthoscope.formats.marks.mark import (
    AnnotationTag,
    Mark,
    author_in,
    by_label,
    closed_points,
    credit_of,
    in_hundredths,
    tags_as_labels,
)
from benthoscope.formats.marks.marked_images import MarkedImages

__all__ = [
    "UNLABELLED",
    "AnnotatedImage",
    "AnnotationTag",
    "Context",
    "CpcePaths",
    "ImageFacts",
    "LabelledStretch",
    "Mark",
    "MarkedImages",
    "Tag",
    "VideoTime",
    "View",
    "author_in",
    "by_label",
    "closed_points",
    "credit_of",
    "in_hundredths",
    "tags_as_labels",
]
