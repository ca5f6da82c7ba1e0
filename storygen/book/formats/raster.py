"""The formats that are pictures of the screen PDF's pages: CBZ and PNG."""

from __future__ import annotations

import io
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pypdfium2
from PIL import Image

from storygen.book.formats.archive import add
from storygen.book.manuscript import Manuscript, label

LONG_SIDE = 2000
_PDFIUM = threading.Lock()  # PDFium is not thread-safe.


def write_pngs(folder: Path, pdf: Path) -> None:
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("[0-9][0-9][0-9]*.png"):
        if stale.stem.isdigit():
            stale.unlink()
    for stem, image in _pages(pdf):
        image.save(folder / f"{stem}.png", compress_level=3)


def write_cbz(path: Path, pdf: Path, manuscript: Manuscript) -> None:
    pages = ElementTree.Element("Pages")
    with ZipFile(path, "w") as archive:
        for index, (stem, image) in enumerate(_pages(pdf)):
            add(archive, f"{stem}.jpg", _jpeg(image))
            size = {"ImageWidth": str(image.width), "ImageHeight": str(image.height)}
            ElementTree.SubElement(pages, "Page", {"Image": str(index), "Type": "Story"} | size)
        pages[0].set("Type", "FrontCover")
        pages[-1].set("Type", "BackCover")
        info = ElementTree.Element("ComicInfo")
        in_schema_order = {
            "Title": manuscript.title,
            "Summary": manuscript.blurb,
            "Writer": manuscript.author,
            "PageCount": str(len(pages)),
            "LanguageISO": manuscript.language,
            "Manga": "YesAndRightToLeft" if manuscript.right_to_left else "",
        }
        for tag, value in in_schema_order.items():
            if label(value):
                ElementTree.SubElement(info, tag).text = label(value)
        info.append(pages)
        add(archive, "ComicInfo.xml", ElementTree.tostring(info, "utf-8", xml_declaration=True))


def cover_jpeg(pdf: Path) -> bytes:
    return _jpeg(next(_pages(pdf))[1])


def _jpeg(image: Image.Image) -> bytes:
    data = io.BytesIO()
    image.save(data, "JPEG", quality=90, subsampling=0)
    return data.getvalue()


def _pages(path: Path) -> Iterator[tuple[str, Image.Image]]:
    """Each page's file stem and picture. The PDF is reopened for each, since PDFium keeps all that it decodes."""
    with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
        count = len(document)
    for index in range(count):
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            page = document[index]
            with closing(page.render(scale=(LONG_SIDE - 0.01) / max(page.get_size()))) as bitmap:
                image = bitmap.to_pil().convert("RGB")
        yield str(index + 1).zfill(max(3, len(str(count)))), image
