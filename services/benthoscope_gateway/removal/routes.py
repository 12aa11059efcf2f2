"""Deleting jobs, images and projects, and saying what goes with them."""

from fastapi import APIRouter

router = APIRouter(tags=["removal"])
