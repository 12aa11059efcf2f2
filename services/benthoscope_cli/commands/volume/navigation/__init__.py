"""The commands `benthoscope volume navigation ...`."""

from benthoscope_cli.command_groups import command_group

app = command_group(
    "Give a volume's images their positions, depths and heights from navigation logs.",
    {
        "add": ("volume.navigation.add:add", "Preview a log, and with --apply join it."),
        "list": ("volume.navigation.list_:list_logs", "Print each log's id, name and options."),
        "remove": ("volume.navigation.remove:remove", "Take a log and its values away again."),
        "start": ("volume.navigation.start:start", "State when a video began."),
    },
)
