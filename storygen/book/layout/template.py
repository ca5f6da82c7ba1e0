"""The template file: its schema, and reading one with the fonts that it names."""

from __future__ import annotations

import difflib
import posixpath
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from storygen.errors import InputError
from storygen.records import ReadFile

BUNDLE = files("storygen.templates")
MAX_BYTES = 65536


def _colour(text: str) -> str:
    if len(text) != 7 or text[0] != "#" or text[1:].lower().strip("0123456789abcdef"):
        raise ValueError('write a colour as "#rrggbb", with the quotes')
    return text


Colour = Annotated[str, AfterValidator(_colour)]
Inches = Annotated[float, Field(ge=0, le=3)]
Side = Annotated[float, Field(ge=3, le=20)]
Region = tuple[float, float, float, float]
Row = Annotated[tuple[Annotated[float, Field(ge=1, le=10)], ...], Field(min_length=1, max_length=6)]
Grid = Annotated[tuple[Row, ...], Field(min_length=1, max_length=6)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Colours(_Section):
    paper: Colour
    ink: Colour
    accent: Colour
    cover: Colour
    cover_ink: Colour
    caption: Colour
    bubble: Colour


class Typeface(_Section):
    font: str
    size: float = Field(ge=4, le=200)
    minimum: float = Field(ge=4, le=200)
    leading: float = Field(ge=0.9, le=3)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.minimum > self.size:
            raise ValueError(f"minimum ({self.minimum:g}) is larger than size ({self.size:g})")
        return self


class Typefaces(_Section):
    title: Typeface
    body: Typeface
    speech: Typeface


class PageLayout(_Section):
    pages: int = Field(1, ge=1, le=2)
    picture: Region | None = None
    text: Region | Literal["over"]
    corner: Inches = 0

    @model_validator(mode="after")
    def _on_the_page(self) -> Self:
        boxes = [box for box in (self.picture, self.text) if isinstance(box, tuple)]
        for left, top, right, bottom in boxes:
            if not (0 <= left <= right - 0.1 <= self.pages - 0.1 and 0 <= top <= bottom - 0.1 <= 0.9):
                raise ValueError(
                    f"a box is [left, top, right, bottom], at least 0.1 each way and inside [0, 0, {self.pages}, 1]"
                )
        if self.text != "over" and self.text[0] < 1 < self.text[2]:
            raise ValueError("text cannot cross the fold between two pages")
        if len(boxes) == 2 and all(max(box[i] for box in boxes) < min(box[i + 2] for box in boxes) for i in (0, 1)):
            raise ValueError("the text's box overlaps the picture; write `text: over` to set it on the picture")
        return self


class Panels(_Section):
    gap: Annotated[float, Field(ge=0, le=0.5)]
    row_gap: Annotated[float, Field(ge=0, le=0.5)] | None = None
    border: float = Field(ge=0, le=10)
    narrowest: float = Field(ge=0.1, le=3)
    grids: tuple[Grid, ...] = Field(min_length=1)
    spare_grids: tuple[Grid, ...] = ()


class Template(_Section):
    trim: tuple[Side, Side]
    lulu_trim: tuple[Side, Side] | None = None
    margin: Inches
    page_numbers: bool
    title_page: bool
    colours: Colours
    tint: float = Field(0, ge=0, le=1)
    type: Typefaces
    layouts: dict[str, PageLayout] = {}
    rhythm: tuple[str, ...] = ()
    panels: Panels | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.margin > min(self.trim + (self.lulu_trim or ())) / 4:
            raise ValueError("margin is more than a quarter of the page")
        if self.panels:
            if self.layouts or self.rhythm:
                raise ValueError("a template with `panels` is a comic, which has no `layouts` or `rhythm`")
            return self
        if "text" not in self.layouts or self.layouts["text"].text == "over" or self.layouts["text"].pages > 1:
            raise ValueError("`layouts` needs one named `text`, with a text box on a single page")
        for name, layout in self.layouts.items():
            if (layout.picture is None) != (name == "text"):
                raise ValueError(f"layouts.{name}: every layout has a picture, except `text`")
        pictured = [name for name in self.layouts if name != "text"]
        if not self.rhythm or not set(self.rhythm) <= set(pictured):
            raise ValueError(f"`rhythm` must list some of these layouts: {', '.join(pictured)}")
        return self


def suggest(word: str, choices: list[str]) -> str:
    close = difflib.get_close_matches(word, choices, 1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices)}"


def bundled_templates() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in BUNDLE.iterdir() if file.name.endswith(".yaml"))


def load_template(name: str, read: ReadFile) -> Template:
    """Read a bundled template or a user's file. Its fonts come back as `read_font` takes them."""
    places: dict[tuple[str, ...], str] = {}
    settings = _settings(name, read, places)
    try:
        return Template.model_validate(settings)
    except ValidationError as error:
        problems: dict[str, str] = {}
        for problem in error.errors():
            keys = tuple(str(key) for key in problem["loc"] if "[" not in str(key))
            place = next((places[keys[:n]] for n in range(len(keys), 0, -1) if keys[:n] in places), name)
            message = (
                problem["msg"].removeprefix("Value error, ").replace("Extra inputs are not permitted", "unknown key")
            )
            problems.setdefault(f"{place}: {'.'.join(keys) or 'template'}", message)
        raise InputError("\n".join(f"{place}: {message}" for place, message in problems.items())) from None


def read_font(name: str, read: ReadFile) -> bytes:
    return BUNDLE.joinpath("fonts", name).read_bytes() if _is_bundled_font(name) else read(name)


def _is_bundled_font(name: str) -> bool:
    return any(file.name == name for file in BUNDLE.joinpath("fonts").iterdir())


def _settings(name: str, read: ReadFile, places: dict[tuple[str, ...], str]) -> dict[str, Any]:
    bundled = bundled_templates()
    if name not in bundled and not posixpath.splitext(name)[1] and "/" not in name:
        raise InputError(f"template: there is none named {name!r}; {suggest(name, bundled)} (or give a .yaml file)")
    data = BUNDLE.joinpath(f"{name}.yaml").read_bytes() if name in bundled else read(name)
    if len(data) > MAX_BYTES:
        raise InputError(f"{name}: a template may be {MAX_BYTES // 1024} KB at most")
    try:
        root = yaml.compose(data, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{name}: a template is a list of `key: value` lines, such as `extends: picture-book`")
    settings: dict[str, Any] = _plain(root, (), name, places, set())
    faces = settings.get("type")
    for face in faces.values() if isinstance(faces, dict) else ():
        if isinstance(face, dict) and isinstance(face.get("font"), str) and not _is_bundled_font(face["font"]):
            face["font"] = posixpath.join(posixpath.dirname(name), face["font"])
    if "extends" not in settings:
        return settings
    parent = str(settings.pop("extends"))
    if parent not in bundled:
        raise InputError(f"{places['extends',]}: extends: {parent!r} is not bundled; {suggest(parent, bundled)}")
    inherited = _settings(parent, read, {})
    if "trim" in settings:
        inherited.pop("lulu_trim", None)
    return _merged(inherited, settings)


def _plain(
    node: yaml.Node, keys: tuple[str, ...], name: str, places: dict[tuple[str, ...], str], seen: set[int]
) -> Any:
    """A node as strings, lists and dicts, noting where each value was written."""
    place = f"{name}:{node.start_mark.line + 1}:{node.start_mark.column + 1}"
    if keys in places:
        raise InputError(f"{place}: {'.'.join(keys)} is given twice")
    places[keys] = place
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if id(node) in seen or len(keys) > 8:
        raise InputError(f"{place}: a template cannot repeat a section by alias, or nest this deeply")
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*keys, str(n)), name, places, seen) for n, item in enumerate(node.value)]
    named = [(key.value if isinstance(key, yaml.ScalarNode) else "?", value) for key, value in node.value]
    return {key: _plain(value, (*keys, key), name, places, seen) for key, value in named}


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = [key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)]
    return base | changes | {key: _merged(base[key], changes[key]) for key in nested}
