"""The schema. After a change, add a migration: see docs/developers/contributing.md."""

from benthoscope_gateway.db.tables.accounts import (
    OF_THE_SERVER,
    Agent,
    Credential,
    CredentialKind,
    Gateway,
    Membership,
    Project,
    SignInAttempt,
    User,
)
from benthoscope_gateway.db.tables.bulk import BulkCheck, BulkMember
from benthoscope_gateway.db.tables.catalogue import (
    Example,
    Image,
    Label,
    LabelTree,
    SkippedFile,
    Video,
    VideoExclusion,
    Volume,
    Zone,
)
from benthoscope_gateway.db.tables.cover import (
    CoverSurvey,
    NoPoints,
    PointAnswer,
    PointEmbedding,
    PointLease,
    PointPredictions,
    SamplePoint,
    SubstrateMap,
    SurveyImage,
)
from benthoscope_gateway.db.tables.derived import (
    DERIVED,
    DerivedState,
    StoredFrame,
    Topic,
    VolumeChange,
)
from benthoscope_gateway.db.tables.descriptions import AutomaticOutline, Note, RegionTag, TagChoice
from benthoscope_gateway.db.tables.detections import Detection
from benthoscope_gateway.db.tables.duplicates import KeptApart, Merge
from benthoscope_gateway.db.tables.ecology import Audit, AuditUnit, Length, Overlap, OverlapRuling
from benthoscope_gateway.db.tables.embeddings import Embedding, HeldOutPrediction, Prediction
from benthoscope_gateway.db.tables.exchange import LabelChoice, Snapshot
from benthoscope_gateway.db.tables.imports import Import, ImportImage
from benthoscope_gateway.db.tables.leaderboard import Entry, EntryImage, TestImage, TestSet
from benthoscope_gateway.db.tables.navigation import NavigationLog
from benthoscope_gateway.db.tables.queue import QueueCheckpoint, RegionChange, UnlinkedImage
from benthoscope_gateway.db.tables.reports import ReportDetails
from benthoscope_gateway.db.tables.review import (
    ImageLabel,
    Region,
    RegionLabel,
    RemoteLink,
    Score,
    Verdict,
    View,
)
from benthoscope_gateway.db.tables.triage import (
    Participant,
    Triage,
    TriageAnswer,
    TriageItem,
    TriageLease,
)
from benthoscope_gateway.db.tables.work import Job, Model, ModelKind, Task, TaskImage

__all__ = [
    "DERIVED",
    "OF_THE_SERVER",
    "Agent",
    "Audit",
    "AuditUnit",
    "AutomaticOutline",
    "BulkCheck",
    "BulkMember",
    "CoverSurvey",
    "Credential",
    "CredentialKind",
    "DerivedState",
    "Detection",
    "Embedding",
    "Entry",
    "EntryImage",
    "Example",
    "Gateway",
    "HeldOutPrediction",
    "Image",
    "ImageLabel",
    "Import",
    "ImportImage",
    "Job",
    "KeptApart",
    "Label",
    "LabelChoice",
    "LabelTree",
    "Length",
    "Membership",
    "Merge",
    "Model",
    "ModelKind",
    "NavigationLog",
    "NoPoints",
    "Note",
    "Overlap",
    "OverlapRuling",
    "Participant",
    "PointAnswer",
    "PointEmbedding",
    "PointLease",
    "PointPredictions",
    "Prediction",
    "Project",
    "QueueCheckpoint",
    "Region",
    "RegionChange",
    "RegionLabel",
    "RegionTag",
    "RemoteLink",
    "ReportDetails",
    "SamplePoint",
    "Score",
    "SignInAttempt",
    "SkippedFile",
    "Snapshot",
    "StoredFrame",
    "SubstrateMap",
    "SurveyImage",
    "TagChoice",
    "Task",
    "TaskImage",
    "TestImage",
    "TestSet",
    "Topic",
    "Triage",
    "TriageAnswer",
    "TriageItem",
    "TriageLease",
    "UnlinkedImage",
    "User",
    "Verdict",
    "Video",
    "VideoExclusion",
    "View",
    "Volume",
    "VolumeChange",
    "Zone",
]
