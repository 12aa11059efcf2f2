"""The commands `benthoscope leaderboard ...`."""

from benthoscope_cli.command_groups import command_group

app = command_group(
    "Score models on a test set, and compare them.",
    {
        "score": ("leaderboard.score:score", "Score a detector or a classifier."),
        "submit": ("leaderboard.submit:submit", "Score another program's predictions."),
        "show": ("leaderboard.show:show", "Print the ranks and the figures."),
        "mistakes": ("leaderboard.mistakes:mistakes", "Print an entry's mistakes."),
        "remove": ("leaderboard.remove:remove", "Take an entry off the leaderboard."),
    },
)
