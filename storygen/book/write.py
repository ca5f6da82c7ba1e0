"""Writes a laid-out book in each format. Its imports wait until then, so that checking a story stays quick."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from storygen.book.layout import Layout
from storygen.book.manuscript import Art
from storygen.book.vendors import VENDORS


def write_book(
    layout: Layout,
    art: Sequence[Art | None],
    references: Mapping[str, Art],
    formats: Sequence[str],
    folder: Path,
    upscaler: str | None = None,
) -> list[str]:
    """Write the files of these formats, which `lay_out` must have been given, and return notes for the author.

    `art` has an entry for each leaf. `upscaler` is the hub id or folder of a Swin2SR model, for print.
    """
    from storygen.book import raster
    from storygen.book.compose import Composer, Studio
    from storygen.book.epub import write_epub
    from storygen.book.pdf import write_screen_pdf
    from storygen.book.pixels import Developer
    from storygen.book.print_files import write_print

    folder.mkdir(parents=True, exist_ok=True)
    studio, manuscript, notes = Studio(art, references), layout.screen.design.manuscript, list(layout.notes)
    screen, developer = Composer(layout.screen, studio), Developer(studio.open)
    printed = [name for name in VENDORS if name in formats]
    with tempfile.TemporaryDirectory() as scratch:
        pdf = (folder if "pdf" in formats else Path(scratch)) / "book.pdf"
        if set(formats) - set(printed):
            write_screen_pdf(pdf, screen.screen_pages(), manuscript, developer)
        if "png" in formats:
            raster.write_pngs(folder / "pages", pdf)
        if "cbz" in formats:
            raster.write_cbz(folder / "book.cbz", pdf, manuscript)
        if "epub" in formats:
            write_epub(folder / "book.epub", screen.screen_pages(), raster.cover_jpeg(pdf), manuscript, developer)
        enlarged = None
        if upscaler and printed:
            from storygen.book.upscale import Upscaler

            enlarged = Upscaler(upscaler, studio.open, Path(scratch)).open
        elif upscaler:
            notes.append("The upscaler was not used: it is for the print formats.")
        for name in printed:
            notes += write_print(folder, name, Composer(layout.printed[name], studio), enlarged)
    return notes
