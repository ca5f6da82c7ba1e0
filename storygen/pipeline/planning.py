"""From a story file to jobs. Everything that can be found wrong without a model is found here."""

import hashlib
import os
import re
from pathlib import Path

from storygen.book import Leaf, Manuscript, lay_out
from storygen.drawing.settings import PRESETS
from storygen.drawing.sources import MINI, SDXL, ModelSource
from storygen.errors import InputError
from storygen.pictures import open_picture
from storygen.pipeline.job import Job
from storygen.pipeline.values import Options
from storygen.store import StoryFile
from storygen.story import MAX_BYTES, Story, read_stories

_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+", re.ASCII)
_WEIGHTS = (".safetensors", ".ckpt", ".pt", ".pth", ".bin")


def plan(file: StoryFile, options: Options) -> list[Job]:
    """One job for each story in the file. Raises InputError with one problem a line."""
    if options.preset not in (None, *PRESETS):
        raise InputError(f"There is no preset {options.preset!r}. Choose {', '.join(PRESETS)}.")
    return [_job(file, story, options) for story in read_stories(file.read(MAX_BYTES), file.origin, file.name)]


def _job(file: StoryFile, story: Story, options: Options) -> Job:
    problems = _check_requests(story, options)
    source, supplied = _source(file, story, options, problems), _supplied(file, story, problems)
    manuscript = _manuscript(story)
    try:
        layout = lay_out(manuscript, story.template, file.read_beside, ["pdf", *options.formats])
    except InputError as error:
        problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return Job(file, story, options, source, manuscript, layout, supplied)


def _check_requests(story: Story, options: Options) -> list[str]:
    asked = [*options.redraw, *(page for page, _ in options.keep)]
    problems = [
        f"{story.where()}: page {n} is not one that the model draws; the story has {len(story.pages)} pages"
        for n in asked
        if not (1 <= n <= len(story.pages) and story.pages[n - 1].drawn)
    ]
    if (options.fresh and asked) or any(asked.count(page) > 1 for page, _ in options.keep):
        problems.append("Ask for only one of --fresh, --redraw and --keep for each page.")
    return problems


def _source(file: StoryFile, story: Story, options: Options, problems: list[str]) -> ModelSource:
    def locate(name: str, folder: Path | None, where: str, *, lora: bool = False) -> str:
        """A hub id as it is, or a local path made absolute."""
        path = (folder or Path()) / os.path.expanduser(name)  # noqa: PTH111 - Path.expanduser raises on an unknown ~user.
        if (folder or Path(name).is_absolute()) and os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a long name.
            if not (path.suffix == ".safetensors" if lora or path.is_file() else (path / "model_index.json").is_file()):
                kinds = "a .safetensors file" + ("" if lora else " or a folder with model_index.json")
                problems.append(f"{where}: {name} is not {kinds}; convert it, since other formats can run code")
            return str(path.absolute())
        repo = "/".join(name.split("/")[:2]) if lora and name.endswith(".safetensors") else name
        if not _HUB_ID.fullmatch(repo) or repo.endswith(_WEIGHTS):
            hint = "" if lora else "; --model mini is the bundled one"
            problems.append(f"{where}: {name} is neither a file, a folder nor a hub id such as owner/name{hint}")
        return name

    name = options.model or story.model or SDXL
    if name not in (MINI, SDXL):
        name = locate(name, Path(), "--model") if options.model else locate(name, file.folder, story.where("model"))
    loras = tuple(
        (locate(lora.source, file.folder, story.where("generation", "loras", index), lora=True), lora.weight)
        for index, lora in enumerate(story.generation.loras)
    )
    return ModelSource(name, loras, story.generation.prediction)


def _supplied(file: StoryFile, story: Story, problems: list[str]) -> dict[str, str]:
    named = {story.where("characters", name, "picture"): one.picture for name, one in story.characters.items()}
    named |= {story.where("pages", index, "picture"): page.picture for index, page in enumerate(story.pages)}
    hashes = {}
    for where, name in named.items():
        if name and name not in hashes:
            try:
                data = file.read_beside(name)
                open_picture(data, name)
                hashes[name] = hashlib.sha256(data).hexdigest()
            except InputError as error:
                problems.append(f"{where}: {error}")
    return hashes


def _manuscript(story: Story) -> Manuscript:
    leaves = tuple(
        Leaf(page.text, page.lines, page.layout, page.alt or page.scene, page.cast, story.where("pages", index))
        for index, page in enumerate(story.pages)
    )
    matter = (story.author or "", story.language, story.dedication or "", story.blurb or "")
    return Manuscript(story.title, *matter, story.cover, story.fonts, leaves, story.where())
