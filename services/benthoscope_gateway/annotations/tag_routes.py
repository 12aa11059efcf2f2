"""The tags and notes of annotations."""

from fastapi import APIRouter

router = APIRouter(tags=["annotations"])
