"""The commands `benthoscope classifier ...`, which label regions, images or sample points."""

from benthoscope_cli.command_groups import command_group

app = command_group(
    "Train a classifier, name with it, or locate with it.",
    {
        "train": ("classifier.train:train", "Train a classifier of regions, images or points."),
        "predict": ("classifier.predict:predict", "Name each annotation, image or sample point."),
        "locate": ("classifier.locate:locate", "Propose boxes with a classifier of whole images."),
    },
)
