import re
import shlex
from html.parser import HTMLParser

import numpy as np
import pytest

from storygen.scoring import Verdict, book_scores
from storygen.scoring.report import write_report
from storygen.scoring.report_content import Report, ReportCharacter, ReportPage, ShownPicture
from tests.scoring.pictures import page, picture

NAME = '<b onclick="x">R&D</b>'
TEXT = "</p><script>alert(1)</script> {{ 7 * 7 }}"
COMMAND = ["storygen", "render", "Pip's <new> $story.yaml"]


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append((self.tags[-1][0] if self.tags else "", data.strip()))


@pytest.fixture
def sheet(tmp_path, colours_only):
    drawn, path = picture(names=[NAME]), tmp_path / "picture.png"
    drawn.image.save(path)
    reading, good, bad = page(colours_only, drawn), Verdict(0.9), Verdict(0.2, (f"{NAME} is missing",))
    first, second = ShownPicture(path, 1, 0, drawn.masks, good), ShownPicture(path, 2, 12, drawn.masks, bad)
    pages = [
        ReportPage(1, TEXT, TEXT, first),
        ReportPage(2, "", "Only words.", None),
        ReportPage(3, "waving", "", second, [first]),
        ReportPage(4, "", "", ShownPicture(path)),
    ]
    scores = book_scores({1: (reading, good), 3: (reading, bad)}, {NAME: reading})
    return Report(TEXT, [ReportCharacter(NAME, TEXT, first)], pages, scores, COMMAND)


def written(sheet, folder):
    write_report(sheet, folder / "report.html")
    return (folder / "report.html").read_text("utf-8")


def test_the_file_is_self_contained_and_repeatable(sheet, tmp_path):
    html = written(sheet, tmp_path)
    links = [attrs[key] for _, attrs in Document(html).tags for key in ("src", "href") if key in attrs]
    assert sum(link.startswith("data:image/jpeg") for link in links) == 5
    assert all(link.startswith(("data:", "#page-")) for link in links)
    assert str(tmp_path) not in html
    assert html == written(sheet, tmp_path)


def test_the_authors_text_stays_text(sheet, tmp_path):
    document = Document(written(sheet, tmp_path))
    assert not any(tag == "script" or "onclick" in attrs for tag, attrs in document.tags)
    assert {("h1", TEXT), ("p", TEXT), ("li", f"{NAME} is missing")} <= set(document.texts)


def test_commands_survive_the_shell(sheet, tmp_path):
    html = re.sub("</?span[^>]*>", "", written(sheet, tmp_path))
    commands = [shlex.split(text) for tag, text in Document(html).texts if tag == "code" and text]
    tails = [["--redraw", "3"], ["--redraw", "1"], ["--redraw", "3"], ["--approve", "3"], ["--keep", "3=1"]]
    assert commands == [COMMAND + tail for tail in tails]


def test_the_overlay_is_the_mask(sheet, tmp_path):
    outline = next(attrs["d"] for tag, attrs in Document(written(sheet, tmp_path)).tags if tag == "path")
    shown = np.zeros((24, 24), bool)
    for start, row, end in re.findall(r"M(\d+) (\d+)H(\d+)", outline):
        shown[int(row), int(start) : int(end)] = True
    np.testing.assert_array_equal(shown, sheet.pages[0].kept.masks[NAME])


def test_a_book_with_nothing_drawn(tmp_path):
    sheet = Report("Words", [], [ReportPage(1, "", "Only words.", None)], book_scores({}, {}), COMMAND)
    assert "No page was drawn" in written(sheet, tmp_path)
