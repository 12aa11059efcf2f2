"""What the methods say of the navigation logs."""

from collections.abc import Iterator

from benthoscope.labels.taxonomy import listed
from benthoscope_gateway.navigation.clocks import AppliedLog
from benthoscope_gateway.reports.survey import Survey

_MOST_NAMED = 5


def describe_navigation(survey: Survey) -> Iterator[str]:
    """Yield sentences for a paper. Logs that were joined alike share theirs."""
    alike: dict[str, list[str]] = {}
    for log in survey.logs:
        alike.setdefault(describe_joining(log, survey.volume.time_zone), []).append(f"“{log.name}”")
    for how, names in alike.items():
        logs = "log" if len(names) == 1 else "logs"
        yield f"Navigation came from the {logs} {listed(names, _MOST_NAMED)}. {how}"
    fixes = [log.joiner.fixes for log in survey.logs if log.joiner]
    if any(each.length_m and not each.log.names for each in fixes):
        yield (
            f"Outlying fixes were left out ({sum(each.wild for each in fixes):,}). For the length "
            "of the path, the others were smoothed according to their own noise, if there were "
            "enough to tell it. The images' positions were not smoothed."
        )


def describe_joining(log: AppliedLog, volume_zone: str | None) -> str:
    options = log.options
    if log.joiner and log.joiner.fixes.log.names:
        return "Rows were joined to the images by name."
    sentences = [
        "Values were interpolated linearly to the images' times, but not across gaps of over "
        f"{options.max_gap_s:g} s.",
        *_zones(log, options.camera_time_zone or volume_zone),
        _offset(log),
    ]
    if options.within:
        sentences.append(f"This held only for “{options.within}”.")
    if not options.replaces:
        sentences.append("Values that an image had already were kept.")
    return " ".join(sentences)


def _zones(log: AppliedLog, camera_zone: str | None) -> Iterator[str]:
    if log.joiner and not log.joiner.fixes.is_utc:
        yield "The logged times had no zone, and were compared with the camera's as they stood."
        return
    if zone := log.options.time_zone:
        yield f"Logged times without a zone were read in {zone}."
    elif log.joiner:
        yield "The logged times stated their zone."
    if camera_zone:
        yield f"The camera's times without a zone were read in {camera_zone}."


def _offset(log: AppliedLog) -> str:
    if not (offset_s := log.options.offset_s):
        return "No clock offset was applied."
    added = f"A clock offset of {offset_s:+,.12g} s was added to the camera's times"
    if log.corrects_times:
        return f"{added}, and the reported times include it."
    return f"{added} for the join only, so the reported times are the camera's."
