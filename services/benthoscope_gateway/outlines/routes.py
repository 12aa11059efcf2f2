"""Outlining animals with the segmenter."""

from fastapi import APIRouter

router = APIRouter(tags=["outlines"])
