"""Where stories come from and books go: a folder or an S3 bucket behind one interface."""

from .base import Store
from .library import BookEntry, download, link, list_books
from .shelf import Shelf
from .stories import StoryFile, find_stories, name_clashes, stories_at
from .urls import is_absolute, open_store

__all__ = [
    "BookEntry",
    "Shelf",
    "Store",
    "StoryFile",
    "download",
    "find_stories",
    "is_absolute",
    "link",
    "list_books",
    "name_clashes",
    "open_store",
    "stories_at",
]
