"""The commands `benthoscope volume ...`, for volumes in the data folder or on a server."""

from benthoscope_cli.command_groups import command_group

app = command_group(
    "Make, change, import into, export and delete a volume.",
    {
        "list": (
            "volume.list_:list_volumes",
            "Print each volume's id, image count, name and folder.",
        ),
        "create": ("volume.create:create", "Make a volume whose images are read in place."),
        "delete": ("volume.delete:delete", "Delete a volume with its jobs and verdicts."),
        "add": ("volume.add:add", "Add the images of a folder that the volume lacks."),
        "relink": ("volume.relink:relink", "Find the images again after a drive has moved."),
        "exclude": ("volume.exclude:exclude", "Leave unusable images out."),
        "videos": ("volume.videos:videos", "List the videos, and exclude stretches of them."),
        "import": ("volume.import_:import_file", "Import annotations, metadata or a label tree."),
        "navigation": ("volume.navigation:app", "Join a navigation log to the images by time."),
        "segments": ("volume.segments:segments", "Write lengths and densities along the path."),
        "searched": ("volume.searched:answer_import", "Say which images an import covers."),
        "export": ("volume.export:export", "Write the accepted annotations."),
        "lasers": ("volume.lasers:lasers", "Confirm or correct the laser dots that were found."),
        "camera": ("volume.camera:camera", "Show or give the tilt of an oblique camera."),
        "scales": ("volume.scales:scales", "List the scales that are held back."),
        "tracks": ("volume.tracks:tracks", "List, split or join the tracks of animals."),
        "overlap": ("volume.overlap:overlap", "List or overrule the frames that overlap."),
    },
)
