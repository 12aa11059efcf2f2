"""The catalogue: each label's description and example pictures."""

from fastapi import APIRouter

router = APIRouter(tags=["labels"])
