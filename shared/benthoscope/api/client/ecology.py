"""Counts and audits."""

from collections.abc import Iterator

from benthoscope.api import ecology
from benthoscope.api.client.transport import PATIENT, Transport, given
from benthoscope.api.fields import Page


class EcologyClient(Transport):
    def counts(self, volume_id: int, level: str | None = None) -> Iterator[ecology.FrameCounts]:
        path = f"/volumes/{volume_id}/counts"
        return self._all(path, Page[ecology.FrameCounts], **given({"level": level}))

    def summary(
        self, volume_id: int, level: str | None = None, precision: float | None = None
    ) -> ecology.Summary:
        wishes = given({"level": level, "precision": precision})
        return self._get(f"/volumes/{volume_id}/summary", ecology.Summary, **wishes)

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

    def change_marks(
        self, audit_id: int, unit_id: int, change: ecology.MarkChange
    ) -> ecology.AuditUnit:
        """Add, change or remove single marks. The unit's other marks stay as they are."""
        return self._post(f"/audits/{audit_id}/units/{unit_id}", ecology.AuditUnit, change, "PATCH")
