import io
import signal
import sys

from benthoscope_cli.command_groups import command_group

app = command_group(
    "Machine-assisted annotation of seabed survey images.",
    {
        "annotate": ("annotate:annotate", "Propose regions in a folder, and review them."),
        "serve": ("serve:serve", "Start all services on this machine."),
        "propose": ("propose:propose", "Stage I: list what stands out from the seabed."),
        "train": ("train:train", "Stage III: train a detector on existing annotations."),
        "detect": ("detect:detect", "Stage III: search every image with a detector."),
        "outline": ("outline:outline", "Turn points, circles and boxes into outlines."),
        "evaluate": ("evaluation.evaluate:evaluate", "Score circles against the true objects."),
        "simulate": ("evaluation.simulate:simulate", "Run all stages with a simulated reviewer."),
        "search-parameters": (
            "evaluation.search_parameters:search_parameters",
            "Try the paper's Stage I with several settings.",
        ),
        "report": (
            "report:report",
            "Write a report on volumes, its tables, GeoJSON or Darwin Core.",
        ),
        "convert": ("convert:convert", "Convert annotations from one format to another."),
        "frames": ("frames:frames", "Save frames of videos as JPEG files."),
        "pull": ("sync.pull:pull", "Fetch a survey from BIIGLE or SQUIDLE+."),
        "push": ("sync.push:push", "Send accepted annotations to BIIGLE or SQUIDLE+."),
        "generate": ("evaluation.generate:generate", "Generate a survey with planted animals."),
        "service": ("deployment.service:service", "Start services alone, for a deployment."),
        "migrate": ("deployment.migrate:migrate", "Bring the database up to this release."),
        "classifier": ("classifier:app", "Train a classifier, name with it, or locate with it."),
        "labels": ("labels:app", "List, import, export and edit the label tree."),
        "triage": ("triage:app", "Fuse several agents' answers, or simulate a triage."),
        "cover": ("cover:app", "Measure percent cover from sample points."),
        "test-set": ("test_set:app", "Freeze fully annotated images, to score models on."),
        "leaderboard": ("leaderboard:app", "Score models on a test set, and compare them."),
        "volume": ("volume:app", "Make, change, import into, export and delete a volume."),
        "user": ("user:app", "Add, list and change users."),
        "project": ("project:app", "Add and list projects, and set who is in them."),
        "archive": ("archive:app", "Write or restore a whole project as one file."),
        "weights": ("weights:app", "Fetch the pretrained weights."),
    },
)


def main() -> None:
    # Being told to stop should clean up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # On Windows, output to a file would have a code page that lacks the letters of many names.
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="benthoscope")
    except Exception as error:
        _exit_if_foreseen(error)
        raise


def _exit_if_foreseen(error: Exception) -> None:
    # These imports would take most of the time of `--help`.
    from pydantic import ValidationError

    from benthoscope.api.problems import explain_invalid
    from benthoscope.errors import BenthoscopeError
    from benthoscope.images.folders import printable

    if isinstance(error, ValidationError):
        sys.exit(f"Error: {printable(explain_invalid(error.errors()))}")
    if isinstance(error, BenthoscopeError | OSError):
        sys.exit(f"Error: {printable(str(error))}")
