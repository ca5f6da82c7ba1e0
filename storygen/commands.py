"""What each command does. Results go to stdout; progress, notices and errors go to stderr."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from storygen import api
from storygen.errors import InputError, StorygenError
from storygen.pipeline import Job, Options, Studio, draw_candidates, render_job
from storygen.story import STARTER
from storygen.terminal import count, progress_bar, quiet_libraries, summary, table


def _jobs(args: Namespace) -> list[Job]:
    given = {field.name: getattr(args, field.name, None) for field in fields(Options)}
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None}
    jobs = api.check(*args.stories, options=Options(**values))
    for job in jobs:
        for notice in job.notices:
            print(notice, file=sys.stderr)
    return jobs


def _init(args: Namespace) -> int:
    if args.file.exists():
        raise InputError(f"{args.file} exists already. Choose another name.")
    args.file.parent.mkdir(parents=True, exist_ok=True)
    args.file.write_text(STARTER, "utf-8")
    print(f"Wrote {args.file}. Make its book with: storygen render {shlex.quote(str(args.file))}")
    return 0


def _parsed(job: Job) -> dict[str, Any]:
    story = job.story.model_dump(mode="json")
    for name, slot in job.character_slots.items():
        story["characters"][name]["prompt"] = slot.prompt.text
    for number, page in enumerate(story["pages"], 1):
        page["prompt"] = job.prompts[number].text if number in job.prompts else None
    return {"name": job.name, **story}


def _check(args: Namespace) -> int:
    jobs = _jobs(args)
    if args.json:
        print(json.dumps(list(map(_parsed, jobs)), indent=2))
    else:
        for job in jobs:
            pages, characters = len(job.story.pages), len(job.story.characters)
            print(f"{job.name}: ok, {count(pages, 'page')}, {count(characters, 'character')}")
    return 0


def _references(args: Namespace) -> int:
    studio = Studio()
    for job in _jobs(args):
        with progress_bar() as progress:
            locations = draw_candidates(job, studio, args.count, progress)
        print(*locations, sep="\n")
    print("To keep one, give its character that `seed:` in the story.", file=sys.stderr)
    return 0


def _render(args: Namespace) -> int:
    studio, status = Studio(), 0
    for job in _jobs(args):
        try:
            with progress_bar() as progress:
                book = render_job(job, studio, progress)
        except (StorygenError, OSError) as error:
            print(f"{job.name}: {error}", file=sys.stderr)
            status = max(status, 2 if isinstance(error, InputError) else 1)
            continue
        print(summary(book), flush=True)
        status = max(status, int(args.strict and bool(book.flagged)))
    return status


def _score(args: Namespace) -> int:
    from storygen.scoring import score_folder, score_table

    quiet_libraries()
    scores = score_folder(args.folder)
    print(json.dumps(scores, indent=2) if args.json else score_table(scores))
    return 0


def _list(args: Namespace) -> int:
    rows = [
        (book.name, book.state, str(book.pages), "-" if book.score is None else f"{book.score:.2f}", book.title)
        for book in api.list_books(args.store)
    ]
    if rows:
        print(table([("NAME", "STATE", "PAGES", "SCORE", "TITLE"), *rows]))
    else:
        print(f"There are no books in {args.store}.", file=sys.stderr)
    return 0


def _download(args: Namespace) -> int:
    print(api.link(args.name, args.store, args.link) if args.link else api.download(args.name, args.store, args.out))
    return 0


def _deploy(args: Namespace) -> int:
    from storygen.flows.deploy import deploy

    names = deploy(
        args.stories, args.out, args.cron, args.timezone, args.formats, lambda notice: print(notice, file=sys.stderr)
    )
    print(*names, sep="\n")
    return 0


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "init": _init,
    "check": _check,
    "references": _references,
    "render": _render,
    "score": _score,
    "list": _list,
    "download": _download,
    "deploy": _deploy,
}
