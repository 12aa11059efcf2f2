"""What a merge has done, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy.orm import Session

from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.archives.merging.rows import VolumeMerger
from benthoscope_gateway.archives.rules import rule_for
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base

_WORDS = {
    **dict.fromkeys(("taken_at", "has_time_zone", "clock_time"), "time"),
    **dict.fromkeys(("latitude", "longitude"), "position"),
    **dict.fromkeys(("spots", "found_dots", "drawn_dots", "dot_ruling"), "laser dots"),
    **dict.fromkeys(("metres_per_px", "confirmed_scale"), "scale"),
    **dict.fromkeys(("area_m2", "seabed_share", "seabed_map"), "area"),
    "depth_m": "depth",
    "altitude_m": "altitude",
    "unusable": "exclusion",
    "fully_searched": "mark as fully searched",
    "review_withdrawn": "mark as not reviewed",
    "measured_after": "overlap",
    "remote": "link to another server",
    "ifdo_header": "iFDO header",
    "camera_setups": "tilt of its cameras",
    "frame_rules": "rules for scale and overlap",
}


def describe_loss(lost: int, disputed: int) -> str:
    """Say how many annotations leave the exports, and why. `disputed` counts some of the `lost`."""
    reasons = {
        "disputed between the archive and this server": disputed,
        "rejected, merged or taken back in the archive": lost - disputed,
    }
    why = " and ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
    return f"{counted(lost, 'annotation')} out of counts and exports: {why}"


def describe_merge(session: Session, merger: VolumeMerger) -> Iterator[str]:
    volume, changes = merger.theirs.name, merger.changes
    done = [
        f"{verb} {things}"
        for verb, counts in (
            ("added", changes.added),
            ("updated", changes.changed),
            ("removed", changes.removed),
        )
        if (things := _things(counts))
    ]
    yield f"The volume {volume} is on this server already. " + (
        f"The import {'; '.join(done)}" if done else "The archive has no newer work on it"
    )
    if things := _things(merger.left_out.deleted_here):
        yield f"The import passed over what has since been deleted here: {things}"
    if changes.renamed_images:
        yield (
            "Other images of the same names are here, so the archive's were renamed: "
            + listed(changes.renamed_images)
        )
    for job_id in changes.forked_job_ids:
        yield f"A job went on both here and there, so the archive's is now job {job_id} of its own"
    if things := _things(merger.left_out.unvouched):
        yield (
            f"The archive's changes to {things} of other members were left out, "
            "since only an operator's import may speak for them"
        )
    for (table, columns), rows in merger.left_out.kept.items():
        if noun := rule_for(table).noun:
            what = counted(len(rows), noun) if table is not t.Volume else volume
            if columns and rule_for(table).groups is not None:
                words = dict.fromkeys(_WORDS.get(k, k.replace("_", " ")) for k in columns)
                what = f"the {' and '.join(words)} of {what}"
            where = _where(session, rows)
            yield f"The archive differs in {what}, and this server's was kept{where}"


def _things(counts: Counter[str]) -> str:
    """List counts of rows, given by the names of their tables, as "1 image, 3 verdicts"."""
    nouns = ((rule_for(table).noun, counts[table.__tablename__]) for table in Base.in_order())
    return ", ".join(counted(count, noun) for noun, count in nouns if noun and count)


def _where(session: Session, rows: Sequence[Row]) -> str:
    def filename(row: Row) -> str | None:
        if row.get("image_id"):
            return session.get_one(t.Image, row["image_id"]).filename
        if row.get("region_id"):
            return session.get_one(t.Region, row["region_id"]).image.filename
        return row.get("filename")

    names = dict.fromkeys(filter(None, map(filename, rows)))
    return f": {listed(names)}" if names else ""
