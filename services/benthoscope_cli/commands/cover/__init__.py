"""The commands `benthoscope cover ...`."""

from benthoscope_cli.command_groups import command_group

app = command_group(
    "Measure percent cover from sample points.",
    {
        "create": ("cover.create:create", "Make a cover survey, and place its points."),
        "list": ("cover.list_:list_surveys", "Print a volume's surveys, and how far they are."),
        "place": ("cover.place:place", "Place points on the images that have come since."),
        "table": ("cover.table:table", "Write the cover of a survey, its transects and images."),
        "simulate": ("cover.simulate:simulate", "Test the estimate on fully labelled points."),
        "substrates": ("cover.substrates:substrates", "Write the densities on each substrate."),
        "delete": ("cover.delete:delete", "Delete a survey with its points and their labels."),
    },
)
