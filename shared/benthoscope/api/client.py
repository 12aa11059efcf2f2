"""A typed client of the REST API. Errors are raised as the kinds in `benthoscope.errors`."""

import io
import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO
from urllib.parse import quote

from benthoscope.api import accounts, ecology, frames, naming, publication, triage
from benthoscope.api import labels as tree
from benthoscope.api.archives import ArchiveCheck, Restored
from benthoscope.api.catalogue import (
    Addition,
    Agent,
    Image,
    Label,
    Model,
    NewAgent,
    NewLabel,
    NewVolume,
    Relinking,
    SkippedFile,
    Upload,
    Volume,
)
from benthoscope.api.duplicates import DuplicateGroup, DuplicateState, RegionGroup
from benthoscope.api.exchange import (
    NOTES_HEADER,
    Connection,
    Import,
    ImportAnswer,
    Imported,
    Plan,
    Push,
    Searched,
)
from benthoscope.api.fields import (
    AGENT_HEADER,
    MAX_BATCH,
    Page,
)
from benthoscope.api.jobs import ACTIVE_STATES, Extension, Job, NewJob, Task, TaskState
from benthoscope.api.review import (
    Annotation,
    Effort,
    NewVerdict,
    QueuePage,
    QueueRequest,
    Region,
    ReviewProgress,
    ReviewStage,
    StoredVerdicts,
    Verdict,
    VerdictBatch,
)
from benthoscope.api.transport import PATIENT, Body, Transport, allowing, given
from benthoscope.errors import BenthoscopeError

_POLL_S = 0.25


class Client(Transport):
    def act_as(self, name: str) -> Agent:
        """Give all further verdicts as the program of that name, and not as a person."""
        agent = self._post("/agents", Agent, NewAgent(name=name))
        self._http.headers[AGENT_HEADER] = str(agent.id)
        return agent

    def ticket(self) -> str:
        """Stands in for the token once, to open the app without showing the token to others."""
        return self._post("/tickets", accounts.Ticket).ticket

    def create_user(self, user: accounts.NewUser) -> accounts.User:
        return self._post("/users", accounts.User, user)

    def users(self) -> Iterator[accounts.User]:
        return self._all("/users", Page[accounts.User])

    def change_user(self, user_id: int, change: accounts.UserChange) -> accounts.ChangedUser:
        return self._post(f"/users/{user_id}", accounts.ChangedUser, change, "PATCH")

    def create_project(self, name: str) -> accounts.Project:
        return self._post("/projects", accounts.Project, accounts.NewProject(name=name))

    def projects(self) -> Iterator[accounts.Project]:
        return self._all("/projects", Page[accounts.Project])

    def change_project(self, project_id: int, change: accounts.ProjectChange) -> accounts.Project:
        return self._post(f"/projects/{project_id}", accounts.Project, change, "PATCH")

    def members(self, project_id: int) -> Iterator[accounts.Member]:
        return self._all(f"/projects/{project_id}/members", Page[accounts.Member])

    def add_member(self, project_id: int, member: accounts.NewMember) -> accounts.Member:
        """It is refused if she is a member already."""
        return self._post(f"/projects/{project_id}/members", accounts.Member, member)

    def set_member(self, project_id: int, member: accounts.NewMember) -> accounts.Member:
        return self._post(f"/projects/{project_id}/members", accounts.Member, member, "PUT")

    def remove_member(self, project_id: int, user_id: int) -> None:
        self._send("DELETE", f"/projects/{project_id}/members/{user_id}")

    def create_volume(
        self, name: str, folder: Path | str | None = None, frame_interval_s: float | None = None
    ) -> Volume:
        """`folder` is one on the server, or the text s3://bucket/prefix."""
        new = NewVolume(
            name=name, folder=str(folder) if folder else None, frame_interval_s=frame_interval_s
        )
        return self._post("/volumes", Volume, new)

    def add_folder(
        self,
        volume_id: int,
        folder: Path | str | None = None,
        frame_interval_s: float | None = None,
    ) -> Task:
        """Read what is new in a folder, by default the volume's own."""
        new = Addition(folder=str(folder) if folder else None, frame_interval_s=frame_interval_s)
        return self._post(f"/volumes/{volume_id}/add", Task, new)

    def relink(self, volume_id: int, folder: Path | str) -> Task:
        return self._post(f"/volumes/{volume_id}/relink", Task, Relinking(folder=str(folder)))

    def delete_volume(self, volume_id: int) -> None:
        """With its jobs, verdicts and copies of images. Images that are read in place stay."""
        self._send("DELETE", f"/volumes/{volume_id}", timeout=PATIENT)

    def volume(self, volume_id: int) -> Volume:
        return self._get(f"/volumes/{volume_id}", Volume)

    def volumes(self) -> Iterator[Volume]:
        return self._all("/volumes", Page[Volume])

    def upload_image(
        self, volume_id: int, filename: str, data: Body, frame_interval_s: float | None = None
    ) -> Upload:
        """Or a video, which becomes frames."""
        path = f"/volumes/{volume_id}/files/{quote(filename)}"
        return self._upload("PUT", path, Upload, data, frame_interval_s=frame_interval_s)

    def images(self, volume_id: int) -> Iterator[Image]:
        return self._all(f"/volumes/{volume_id}/images", Page[Image])

    def image_file(self, image_id: int) -> bytes:
        return self._send("GET", f"/images/{image_id}/file").content

    def skipped_files(self, volume_id: int) -> Iterator[SkippedFile]:
        return self._all(f"/volumes/{volume_id}/skipped", Page[SkippedFile])

    def label(self, name: str) -> Label:
        """The label of that name, made if it is new."""
        return self._post("/labels", Label, NewLabel(name=name))

    def labels(self, level: str | None = None) -> Iterator[Label]:
        return self._all("/labels", Page[Label], **given({"level": level}))

    def create_label(self, label: NewLabel) -> Label:
        return self._post("/labels", Label, label)

    def change_label(self, label_id: int, change: tree.LabelChange, allow_loss: int = 0) -> Label:
        """Only the fields that were given are changed.

        Like every edit of the tree, it raises `LossError` and changes nothing if more than
        `allow_loss` annotations would leave the exports.
        """
        return self._post(f"/labels/{label_id}", Label, change, "PATCH", **allowing(allow_loss))

    def add_synonym(
        self, label_id: int, name: str, merge: bool = False, allow_loss: int = 0
    ) -> Label:
        """With `merge`, the label of that name is merged into this one."""
        new = tree.NewSynonym(name=name, merge=merge)
        return self._post(f"/labels/{label_id}/synonyms", Label, new, **allowing(allow_loss))

    def separate(self, synonym_id: int, allow_loss: int = 0) -> Label:
        return self._post(f"/labels/{synonym_id}/separate", Label, **allowing(allow_loss))

    def import_labels(self, data: bytes, allow_loss: int = 0) -> tree.ImportedLabels:
        return self._upload(
            "POST", "/label-tree", tree.ImportedLabels, data, allow_loss=allow_loss or None
        )

    def export_labels(self) -> bytes:
        return self._send("GET", "/label-tree").content

    def search_worms(self, name: str) -> list[tree.Taxon]:
        return self._get("/worms", tree.Taxa, name=name).items

    def add_taxon(self, aphia_id: int, label_id: int | None = None, allow_loss: int = 0) -> Label:
        new = tree.NewTaxon(aphia_id=aphia_id, label_id=label_id)
        return self._post("/worms", Label, new, **allowing(allow_loss))

    def state_kinds(self, change: tree.KindsChange, allow_loss: int = 0) -> None:
        body = change.model_dump(mode="json")
        self._send("PUT", "/label-kinds", json=body, **allowing(allow_loss))

    def train_classifier(self, volume_id: int, learning: naming.Learning) -> Task:
        """Once it has learnt, the task has a `classifier_id`."""
        return self._post(f"/volumes/{volume_id}/naming/train", Task, learning)

    def apply_classifier(self, volume_id: int, applying: naming.Applying) -> Task:
        return self._post(f"/volumes/{volume_id}/naming/apply", Task, applying)

    def classifier(self, classifier_id: int) -> naming.Classifier:
        return self._get(f"/classifiers/{classifier_id}", naming.Classifier)

    def confusion_picture(self, classifier_id: int) -> bytes:
        return self._send("GET", f"/classifiers/{classifier_id}/confusion").content

    def download_classifier(self, classifier_id: int) -> bytes:
        return self._send("GET", f"/classifiers/{classifier_id}/archive").content

    def upload_classifier(self, archive: bytes) -> naming.Classifier:
        return self._upload("POST", "/classifiers", naming.Classifier, archive)

    def suggestions(
        self, region_ids: Sequence[int], level: str | None = None
    ) -> Iterator[naming.Suggestion]:
        for start in range(0, len(region_ids), MAX_BATCH):
            ids = list(region_ids[start : start + MAX_BATCH])
            request = naming.SuggestionRequest(region_ids=ids, level=level)
            yield from self._post("/suggestions", naming.Suggestions, request).items

    def disagreements(self, volume_id: int) -> Iterator[Region]:
        return self._all(f"/volumes/{volume_id}/disagreements", Page[Region])

    def prepare_split(self, volume_id: int, label_id: int) -> Task:
        request = naming.SplitLabel(label_id=label_id)
        return self._post(f"/volumes/{volume_id}/split/prepare", Task, request)

    def split(self, volume_id: int, request: naming.SplitRequest) -> naming.Split:
        return self._post(f"/volumes/{volume_id}/split", naming.Split, request)

    def image_labels(self, volume_id: int) -> Iterator[naming.ImageLabels]:
        return self._all(f"/volumes/{volume_id}/image-labels", Page[naming.ImageLabels])

    def novelty_map(self, job_id: int, image_id: int) -> bytes:
        """Or the saliency map, as a grey JPEG."""
        return self._send("GET", f"/jobs/{job_id}/novelty/{image_id}").content

    def create_job(self, job: NewJob) -> Job:
        return self._post("/jobs", Job, job)

    def job(self, job_id: int) -> Job:
        return self._get(f"/jobs/{job_id}", Job)

    def jobs(self, volume_id: int) -> Iterator[Job]:
        return self._all("/jobs", Page[Job], volume_id=volume_id)

    def extend(self, job_id: int, images: int) -> Job:
        return self._post(f"/jobs/{job_id}/extend", Job, Extension(images=images))

    def train(self, job_id: int) -> Job:
        return self._post(f"/jobs/{job_id}/train", Job)

    def search_rest(self, job_id: int) -> Job:
        return self._post(f"/jobs/{job_id}/search", Job)

    def finish_review(self, job_id: int) -> Job:
        """Make the images that the job's latest detector has searched count as reviewed."""
        return self._post(f"/jobs/{job_id}/finish", Job)

    def skipped_images(self, task_id: int) -> Iterator[SkippedFile]:
        return self._all(f"/tasks/{task_id}/skipped", Page[SkippedFile])

    def progress(self, job_id: int, stage: ReviewStage) -> ReviewProgress:
        return self._get(f"/jobs/{job_id}/progress", ReviewProgress, stage=stage.value)

    def effort(self, job_id: int) -> Effort:
        return self._get(f"/jobs/{job_id}/effort", Effort)

    def cancel(self, task_id: int) -> Task:
        return self._post(f"/tasks/{task_id}/cancel", Task)

    def retry(self, task_id: int) -> Task:
        return self._post(f"/tasks/{task_id}/retry", Task)

    def task(self, task_id: int) -> Task:
        return self._get(f"/tasks/{task_id}", Task)

    def wait(self, task_id: int, on_progress: Callable[[Task], None] | None = None) -> None:
        """Return when the task has succeeded; raise if it fails or is cancelled."""
        while True:
            task = self.task(task_id)
            if on_progress:
                on_progress(task)
            if task.state == TaskState.SUCCEEDED:
                return
            if task.state not in ACTIVE_STATES:
                raise BenthoscopeError(task.error or "The work was cancelled")
            time.sleep(_POLL_S)

    def regions(self, job_id: int, stage: ReviewStage) -> Iterator[Region]:
        """A job's proposals or latest candidates, best first."""
        return self._all(f"/jobs/{job_id}/regions", Page[Region], stage=stage.value)

    def region(self, region_id: int) -> Region:
        return self._get(f"/regions/{region_id}", Region)

    def track(self, region_id: int) -> Iterator[Region]:
        """The same animal in the frames of a video."""
        return self._all(f"/regions/{region_id}/track", Page[Region])

    def duplicates(
        self, volume_id: int, state: DuplicateState = DuplicateState.LIKELY
    ) -> Iterator[DuplicateGroup]:
        """Groups of annotations that seem to mark one animal, or were merged or kept apart."""
        return self._all(f"/volumes/{volume_id}/duplicates", Page[DuplicateGroup], state=str(state))

    def merge_duplicates(self, region_ids: Sequence[int]) -> DuplicateGroup:
        """The first is kept, and gets the labels of all."""
        return self._decide_on_duplicates("merge", region_ids)

    def keep_apart(self, region_ids: Sequence[int]) -> DuplicateGroup:
        return self._decide_on_duplicates("keep-apart", region_ids)

    def undo_duplicates(self, region_ids: Sequence[int]) -> DuplicateGroup:
        """Take back their merge, or their being kept apart."""
        return self._decide_on_duplicates("undo", region_ids)

    def _decide_on_duplicates(self, action: str, region_ids: Sequence[int]) -> DuplicateGroup:
        group = RegionGroup(region_ids=list(region_ids))
        return self._post(f"/duplicates/{action}", DuplicateGroup, group)

    def patch(self, region_id: int) -> bytes:
        return self._send("GET", f"/regions/{region_id}/patch").content

    def next_page(
        self, job_id: int, stage: ReviewStage, limit: int = 50, holding: Sequence[int] = ()
    ) -> QueuePage:
        request = QueueRequest(stage=stage, limit=limit, holding=list(holding))
        return self._post(f"/jobs/{job_id}/queue", QueuePage, request)

    def submit(self, verdicts: Sequence[NewVerdict], job_id: int | None = None) -> list[Verdict]:
        """Store verdicts, in as many batches as needed. Safe to repeat."""
        stored = []
        for start in range(0, len(verdicts), MAX_BATCH):
            batch = VerdictBatch(verdicts=list(verdicts[start : start + MAX_BATCH]), job_id=job_id)
            stored += self._post("/verdicts", StoredVerdicts, batch).items
        return stored

    def verdicts(self, region_id: int) -> Iterator[Verdict]:
        return self._all(f"/regions/{region_id}/verdicts", Page[Verdict])

    def annotations(self, volume_id: int) -> Iterator[Annotation]:
        return self._all(f"/volumes/{volume_id}/annotations", Page[Annotation])

    def import_file(
        self,
        volume_id: int,
        name: str,
        data: bytes,
        within: str | None = None,
        searched: Searched | None = None,
    ) -> Imported:
        """Annotations, metadata or labels. `name` stands in where the file names no author."""
        return self._upload(
            "POST",
            f"/volumes/{volume_id}/import",
            Imported,
            data,
            name=name,
            within=within,
            searched=searched,
        )

    def imports(self, volume_id: int) -> Iterator[Import]:
        return self._all(f"/volumes/{volume_id}/imports", Page[Import])

    def answer_import(self, volume_id: int, import_id: int, searched: Searched) -> Import:
        """Say which images the import's authors searched."""
        path = f"/volumes/{volume_id}/imports/{import_id}"
        return self._post(path, Import, ImportAnswer(searched=searched), "PATCH")

    def export(self, volume_id: int, file_format: str) -> bytes:
        file = io.BytesIO()
        self.export_to(file, volume_id, file_format)
        return file.getvalue()

    def export_to(
        self,
        file: IO[bytes],
        volume_id: int,
        file_format: str,
        base_url: str | None = None,
        level: str | None = None,
    ) -> list[str]:
        """Returns what the format lacks or had to leave out."""
        path = f"/volumes/{volume_id}/export"
        headers = self._download(
            path, file, format=str(file_format), base_url=base_url, level=level
        )
        notes: list[str] = json.loads(headers.get(NOTES_HEADER, "[]"))
        return notes

    def pull(self, connection: Connection) -> Volume:
        """Follow the volume's `task`. A second pull brings the same volume up to date."""
        return self._post("/pulls", Volume, connection, timeout=PATIENT)

    def plan_push(self, volume_id: int, push: Push) -> Plan:
        return self._post(f"/volumes/{volume_id}/push/plan", Plan, push, timeout=PATIENT)

    def push(self, volume_id: int, push: Push) -> Task:
        return self._post(f"/volumes/{volume_id}/push", Task, push, timeout=PATIENT)

    def check_archive(self, images: bool = True) -> ArchiveCheck:
        """Return what an archive would lack, if it were made now."""
        reply = self._send("GET", "/archive/check", params={"images": images}, timeout=PATIENT)
        return ArchiveCheck.model_validate_json(reply.content, extra="ignore")

    def archive_to(self, file: IO[bytes], images: bool = True, skip_missing: bool = False) -> None:
        """It is refused if a file cannot be read, unless `skip_missing` says to go on without."""
        self._download("/archive", file, images=images, skip_missing=skip_missing)

    def restore(
        self, archive: Body, as_me: bool = False, allow_loss: int | None = None
    ) -> Restored:
        """It is refused if more than `allow_loss` annotations would leave the exports."""
        return self._upload(
            "POST", "/archive", Restored, archive, as_me=as_me, allow_loss=allow_loss
        )

    def models(self) -> Iterator[Model]:
        return self._all("/models", Page[Model])

    def download_model(self, model_id: int) -> bytes:
        return self._send("GET", f"/models/{model_id}/archive").content

    def upload_model(self, archive: bytes) -> Model:
        return Model.model_validate_json(self._send("POST", "/models", content=archive).content)

    def create_triage(self, volume_id: int, new: triage.NewTriage) -> triage.Triage:
        return self._post(f"/volumes/{volume_id}/triages", triage.Triage, new, timeout=PATIENT)

    def triages(self, volume_id: int) -> Iterator[triage.Triage]:
        return self._all(f"/volumes/{volume_id}/triages", Page[triage.Triage])

    def get_triage(self, triage_id: int) -> triage.Triage:
        return self._get(f"/triages/{triage_id}", triage.Triage)

    def triage_progress(self, triage_id: int) -> triage.TriageProgress:
        return self._get(f"/triages/{triage_id}/progress", triage.TriageProgress)

    def lease(
        self, triage_id: int, limit: int = 10, manner: triage.Manner = triage.Manner.CAREFUL
    ) -> triage.Lease:
        request = triage.LeaseRequest(limit=limit, manner=manner)
        return self._post(f"/triages/{triage_id}/lease", triage.Lease, request)

    def answer(
        self,
        triage_id: int,
        answers: Sequence[triage.NewAnswer],
        manner: triage.Manner = triage.Manner.CAREFUL,
    ) -> list[triage.Receipt]:
        batch = triage.AnswerBatch(answers=list(answers), manner=manner)
        return self._post(f"/triages/{triage_id}/answers", triage.Receipts, batch).items

    def leave(self, triage_id: int, manner: triage.Manner = triage.Manner.CAREFUL) -> None:
        self._send("DELETE", f"/triages/{triage_id}/lease", params={"manner": manner})

    def triage_items(
        self, triage_id: int, state: triage.ItemState | None = None
    ) -> Iterator[triage.TriageItem]:
        path = f"/triages/{triage_id}/items"
        return self._all(path, Page[triage.TriageItem], **given({"state": state}))

    def rule(self, triage_id: int, item_id: int, choice: int | None) -> triage.TriageItem:
        path = f"/triages/{triage_id}/items/{item_id}/ruling"
        return self._post(path, triage.TriageItem, triage.Ruling(choice=choice), "PUT")

    def finish_triage(self, triage_id: int, allow_loss: int = 0) -> triage.Triage:
        path = f"/triages/{triage_id}/finish"
        return self._post(path, triage.Triage, timeout=PATIENT, **allowing(allow_loss))

    def export_triage(self, triage_id: int, file: IO[bytes]) -> None:
        self._download(f"/triages/{triage_id}/export", file)

    def counts(self, volume_id: int, level: str | None = None) -> Iterator[ecology.FrameCounts]:
        path = f"/volumes/{volume_id}/counts"
        return self._all(path, Page[ecology.FrameCounts], **given({"level": level}))

    def optics(self, volume_id: int) -> frames.Optics:
        return self._get(f"/volumes/{volume_id}/optics", frames.Optics)

    def set_optics(self, volume_id: int, optics: frames.Optics) -> frames.Optics:
        return self._post(f"/volumes/{volume_id}/optics", frames.Optics, optics, "PUT")

    def measure(self, volume_id: int) -> Task:
        """Look for laser dots and overlap in the images that are not measured yet."""
        return self._post(f"/volumes/{volume_id}/measure", Task)

    def change_frames(self, volume_id: int, change: frames.FrameChange) -> None:
        self._send("POST", f"/volumes/{volume_id}/frames", json=change.model_dump(mode="json"))

    def frame(self, image_id: int) -> frames.Frame:
        return self._get(f"/images/{image_id}/frame", frames.Frame)

    def set_lasers(
        self, image_id: int, dots: list[float] | None, others_follow: bool = False
    ) -> frames.Frame:
        """`dots` is x, y, x, y. None says that the image has no usable pair."""
        drawn = frames.LaserDots(dots=dots, others_follow=others_follow)
        return self._post(f"/images/{image_id}/lasers", frames.Frame, drawn, "PUT")

    def scale_checks(self, volume_id: int) -> frames.ScaleChecks:
        return self._get(f"/volumes/{volume_id}/scale", frames.ScaleChecks)

    def rule_on_lasers(self, volume_id: int, ruling: frames.LaserRuling) -> frames.ScaleChecks:
        return self._post(f"/volumes/{volume_id}/lasers", frames.ScaleChecks, ruling)

    def frame_rules(self, volume_id: int) -> frames.FrameRules:
        return self._get(f"/volumes/{volume_id}/frame-rules", frames.FrameRules)

    def set_frame_rules(self, volume_id: int, rules: frames.FrameRules) -> frames.FrameRules:
        return self._post(f"/volumes/{volume_id}/frame-rules", frames.FrameRules, rules, "PUT")

    def rule_on_overlap(self, image_id: int, ruling: frames.OverlapRuling) -> frames.Frame:
        return self._post(f"/images/{image_id}/overlap", frames.Frame, ruling, "PUT")

    def time_zone(self, volume_id: int) -> publication.TimeZone:
        return self._get(f"/volumes/{volume_id}/time-zone", publication.TimeZone)

    def set_time_zone(self, volume_id: int, name: str | None) -> publication.TimeZone:
        """State the zone of the volume's times that came without one."""
        stated = publication.NewTimeZone(name=name)
        return self._post(f"/volumes/{volume_id}/time-zone", publication.TimeZone, stated, "PUT")

    def set_length(self, region_id: int, line: list[float]) -> frames.Length:
        new = frames.NewLength(line=line)
        return self._post(f"/regions/{region_id}/length", frames.Length, new, "PUT")

    def summary(
        self, volume_id: int, level: str | None = None, precision: float | None = None
    ) -> ecology.Summary:
        wishes = given({"level": level, "precision": precision})
        return self._get(f"/volumes/{volume_id}/summary", ecology.Summary, **wishes)

    def report_to(
        self,
        file: IO[bytes],
        volume_id: int,
        file_format: str = ecology.ReportFormat.HTML,
        level: str | None = None,
    ) -> list[str]:
        """Returns what a reader of the report must know."""
        path = f"/volumes/{volume_id}/report"
        headers = self._download(path, file, format=str(file_format), level=level)
        notes: list[str] = json.loads(headers.get(NOTES_HEADER, "[]"))
        return notes

    def create_audit(self, volume_id: int, size: int = ecology.AUDIT_SIZE) -> ecology.Audit:
        new = ecology.NewAudit(size=size)
        return self._post(f"/volumes/{volume_id}/audits", ecology.Audit, new, timeout=PATIENT)

    def resize_audit(self, audit_id: int, size: int) -> ecology.Audit:
        return self._post(
            f"/audits/{audit_id}", ecology.Audit, ecology.NewAudit(size=size), "PATCH"
        )

    def audit_units(self, audit_id: int) -> Iterator[ecology.AuditUnit]:
        return self._all(f"/audits/{audit_id}/units", Page[ecology.AuditUnit])

    def mark_unit(self, audit_id: int, unit_id: int, marking: ecology.Marking) -> ecology.AuditUnit:
        return self._post(f"/audits/{audit_id}/units/{unit_id}", ecology.AuditUnit, marking, "PUT")
