"""The commands `benthoscope test-set ...`."""

from benthoscope_cli.command_groups import command_group

app = command_group(
    "Freeze fully annotated images, to score models on.",
    {
        "create": ("test_set.create:create", "Freeze images, and keep them out of training."),
        "list": ("test_set.list_:list_test_sets", "Print the project's test sets."),
        "export": ("test_set.export:export", "Write its truth, or the list of its images."),
        "delete": ("test_set.delete:delete", "Delete a test set with its leaderboard."),
    },
)
