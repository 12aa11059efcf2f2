"""Renaming a volume, which the project's detectors know by its name."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import visible

# A detector that has learnt from two volumes names them as "A and B".
_AND = " and "


def names_volume(model: t.Model, name: str) -> bool:
    """Return whether a detector says that it has learnt from a volume of this name."""
    return _joinable(name) in _joinable(model.manifest["provenance"]["volume"])


def rename(session: Session, volume_id: int, name: str) -> None:
    """Rename a volume, also in the detectors that have learnt from it.

    Of a detector without a job, only that name tells which images it must not be measured on.
    """
    volume = lock(session, t.Volume, volume_id)
    old, volume.name = volume.name, name
    others = visible(volume.project_id, t.Volume).where(t.Volume.id != volume.id)
    has_namesake = session.scalar(others.where(t.Volume.name == old).limit(1)) is not None
    detectors = select(t.Model, t.Job).outerjoin(t.Job, t.Job.id == t.Model.job_id)
    detectors = detectors.where(
        t.Model.project_id == volume.project_id, t.Model.kind == t.ModelKind.DETECTOR
    )
    for model, job in session.execute(detectors).all():
        is_ours = volume.id in (job.volume_id, job.source_volume_id) if job else not has_namesake
        if is_ours and names_volume(model, old):
            provenance = model.manifest["provenance"]
            names = _joinable(provenance["volume"]).replace(_joinable(old), _joinable(name), 1)
            renamed = provenance | {"volume": names.removeprefix(_AND).removesuffix(_AND)}
            model.manifest = model.manifest | {"provenance": renamed}


def _joinable(names: str) -> str:
    return f"{_AND}{names}{_AND}"
