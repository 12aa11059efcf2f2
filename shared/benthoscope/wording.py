"""Numbers and lists in messages."""

from collections.abc import Sequence

# An error is one line. Where it names several problems, the app and the commands break it here.
BETWEEN_PROBLEMS = " \N{BULLET} "


def counted(count: int, noun: str) -> str:
    """Such as "1 frame" or "1,200 frames"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_names(first: Sequence[str], count: int) -> str:
    """Name the first of `count` things, such as "a.jpg, b.jpg and 7 more"."""
    more = count - len(first)
    return ", ".join(first) + (f" and {more:,} more" if more else "")
