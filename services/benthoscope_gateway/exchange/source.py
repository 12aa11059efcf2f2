"""Where imported annotations come from."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

from benthoscope.api.exchange import Searched
from benthoscope.formats.copies.subfolders import described
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.remote_survey import Listing


@dataclass(frozen=True)
class Source:
    """A file, or a survey on another server."""

    name: str  # stands in for authors who are not named
    within: str = ""  # the subfolder of the volume that it is about, or "." for its top level
    # For another server. Its annotations are then known by their ids, and followed as they change.
    target: str | None = None
    listing: Listing | None = None
    searched: Searched | None = None  # the answer of whoever imports it
    content_hash: str = ""  # of a file, since two files may have one name

    @property
    def title(self) -> str:
        """What the list of imports calls it. One file may be imported for several folders."""
        return f"{self.name} for {described(self.within)}" if self.within else self.name

    @cached_property
    def identity(self) -> str:
        """What its Import and its verdicts store as their `source`."""
        return f"import-{hashlib.sha256((self.target or self.name).encode()).hexdigest()[:16]}"

    @property
    def unfinished_identity(self) -> str:
        """The `source` of its Import until that is finished. Only the same content finishes it."""
        return f"{self.identity} unfinished {self.content_hash}"

    def has_deleted(self, link: t.RemoteLink) -> bool:
        """Return whether the linked annotation is gone from the other server."""
        listing = self.listing
        return bool(listing and listing.is_complete and link.annotation not in listing.label_ids)

    def has_left(self, link: t.RemoteLink, on_its_image: Container[str]) -> bool:
        """Return whether the linked annotation is gone, or has no key frame there any more."""
        is_elsewhere = link.annotation in self._tracks and link.annotation not in on_its_image
        return is_elsewhere or self.has_deleted(link)

    @cached_property
    def _tracks(self) -> set[str]:
        return {mark.track for mark in self.listing.marked.marks} if self.listing else set()
