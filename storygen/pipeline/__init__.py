"""The stages in order: plan, open, draw, assemble. The CLI and the flows both call these.

Drawing and assembly need numpy and more, so `settling` and `assembly` are imported only where they are used.
"""

from storygen.pipeline.history import History, PictureMissingError
from storygen.pipeline.job import Job
from storygen.pipeline.models import LoadedModels
from storygen.pipeline.planning import plan
from storygen.pipeline.rendering import Current, check_all, finish, is_drawn, render_all, render_job, survey_file
from storygen.pipeline.starting import open_book, open_part
from storygen.pipeline.values import Book, OnProgress, Options, Progress, Target

__all__ = [
    "Book",
    "Current",
    "History",
    "Job",
    "LoadedModels",
    "OnProgress",
    "Options",
    "PictureMissingError",
    "Progress",
    "Target",
    "check_all",
    "finish",
    "is_drawn",
    "open_book",
    "open_part",
    "plan",
    "render_all",
    "render_job",
    "survey_file",
]
