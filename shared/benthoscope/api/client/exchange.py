"""Annotation files, other servers and project archives."""

import io
from collections.abc import Iterator, Mapping
from typing import IO

from benthoscope.api.catalogue import Volume
from benthoscope.api.client.transport import PATIENT, Body, Transport
from benthoscope.api.exchange import (
    ArchiveCheck,
    Connection,
    Import,
    ImportAnswer,
    Imported,
    Plan,
    Push,
    Restored,
    Searched,
)
from benthoscope.api.fields import Page
from benthoscope.api.jobs import Task


class ExchangeClient(Transport):
    def import_file(
        self,
        volume_id: int,
        name: str,
        data: bytes,
        within: str | None = None,
        searched: Searched | None = None,
        file_format: str | None = None,
        answers: Mapping[str, str] | None = None,
    ) -> Imported:
        """Import annotations, sample points, metadata or labels.

        `name` is the author of annotations whose file names none.
        `file_format` overrides the format that is recognised. A file that can mean two things
        raises `AmbiguousInputError`. Then give a choice in `answers`, under its question's name.
        """
        reading = {
            "from": file_format,
            "answer": [f"{question}={choice}" for question, choice in (answers or {}).items()],
        }
        return self._run_task(
            f"/volumes/{volume_id}/import",
            Imported,
            data,
            name=name,
            within=within,
            searched=searched,
            **reading,
        )

    def imports(self, volume_id: int) -> Iterator[Import]:
        return self._all(f"/volumes/{volume_id}/imports", Page[Import])

    def answer_import(self, volume_id: int, import_id: int, searched: Searched) -> Import:
        """Say which images the import's authors searched."""
        path = f"/volumes/{volume_id}/imports/{import_id}"
        return self._post(path, Import, ImportAnswer(searched=searched), "PATCH")

    def give_up_import(self, volume_id: int, import_id: int) -> None:
        """Stop waiting for an unfinished import. The annotations that it has stored stay."""
        self._send("DELETE", f"/volumes/{volume_id}/imports/{import_id}")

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
        survey_id: int | None = None,
        cpce_images: str | None = None,
        cpce_codes: str | None = None,
    ) -> list[str]:
        """Write the annotations to the file, and return notes on what the format left out.

        The formats of sample points and cover write the volume's only survey, or `survey_id`.
        """
        path = f"/volumes/{volume_id}/export"
        return self._download_task(
            path,
            file,
            format=str(file_format),
            base_url=base_url,
            level=level,
            survey_id=survey_id,
            cpce_images=cpce_images,
            cpce_codes=cpce_codes,
        )

    def pull(self, connection: Connection) -> Volume:
        """Start a pull, which is the returned volume's `task`. A second pull updates the volume."""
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
        """Write the project to the file. Unreadable files are refused, unless `skip_missing`."""
        self._download_task("/archive", file, images=images, skip_missing=skip_missing)

    def restore(
        self, archive: Body, as_me: bool = False, allow_loss: int | None = None
    ) -> Restored:
        """Import an archive, unless more than `allow_loss` annotations would leave the exports."""
        return self._run_task("/archive", Restored, archive, as_me=as_me, allow_loss=allow_loss)
