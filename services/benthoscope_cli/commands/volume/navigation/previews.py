"""Tells what was understood of a navigation log, and which images it covers."""

from benthoscope.api.navigation import LogPreview
from benthoscope.errors import InvalidInputError
from benthoscope.images.folders import printable
from benthoscope.wording import counted
from benthoscope_cli import outputs
from benthoscope_cli.commands.volume.navigation.logs import as_arguments
from benthoscope_cli.progress import say


def say_preview(preview: LogPreview, was_applied: bool = False) -> None:
    """Print the columns, and say the rest. A log that cannot be read like this is an error."""
    for column in preview.columns:
        role = f"{column.role} in {column.unit}" if column.unit else column.role
        outputs.print_row(column.title, role or "not read", column.example)
    log = preview.log
    command = f"benthoscope volume navigation add {log.volume_id} {log.id}"
    if preview.problem:
        raise InvalidInputError(f"{preview.problem}. `{command} --help` lists what you can state")
    span = f", from {preview.first_time} to {preview.last_time}" if preview.first_time else ""
    length = f" Its path is {preview.length_m:,.0f} m long." if preview.length_m else ""
    say(f"The log has {counted(preview.rows, 'row')}{span}.{length}")
    for own in preview.coverage:
        if own.name:
            say(printable(f"{own.name}: {own.covered:,} of {counted(own.images, 'image')}"))
    say(
        f"It covers {preview.covered:,} of {counted(preview.images, 'image')}, and has a position "
        f"for {preview.placed:,}."
    )
    for note in preview.notes:
        say(printable(f"{note}."))
    if any(own.video_id and own.without_time for own in preview.coverage):
        known = f" By this log, its video began at {preview.video_start}." * bool(
            preview.video_start
        )
        say(f"To do so: benthoscope volume navigation start {log.volume_id} VIDEO TIME.{known}")
    if suggestion := preview.suggestion:
        say(f"{suggestion.text}. To see that: {command} {as_arguments(suggestion.options)}")
    if was_applied:
        say("The log has been applied. Images that are added later get its values too.")
    else:
        words = filter(None, (command, as_arguments(preview.options), "--apply"))
        say(f"No image has been changed. To apply it: {' '.join(words)}")
