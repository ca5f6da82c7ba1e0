"""Lays out a story's words and pictures as a book, and writes it in each format."""

from storygen.book.layout import FORMATS, Layout, lay_out
from storygen.book.manuscript import Art, Leaf, Manuscript
from storygen.book.write import write_book

__all__ = ["FORMATS", "Art", "Layout", "Leaf", "Manuscript", "lay_out", "write_book"]
