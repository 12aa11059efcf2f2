"""Collaborative triage."""

from enum import StrEnum


class Ensemble(StrEnum):
    """Of simulated agents."""

    CV = "cv"
    MIXED = "mixed"
    HUMAN = "human"


class Policy(StrEnum):
    NAIVE = "naive"
    GAP_2 = "gap-2"
    GAP_3 = "gap-3"
    GAP_4 = "gap-4"
    DEFAULT = "default"
