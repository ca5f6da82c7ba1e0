"""Where things stand in a story's file, and what is wrong with them."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from storygen.errors import InputError
from storygen.story.limits import MAX_PROBLEMS

KeyPath: TypeAlias = tuple[str | int, ...]
Position: TypeAlias = tuple[int, int]
"""Line and column, both counted from 0."""

KEY = "[key]"
"""Ends a path that means a key rather than its value, as in pydantic's errors."""


class StoryError(InputError):
    """A story cannot be read. Each line of the message is `origin:line:col: what is wrong and what to do`."""

    @property
    def problems(self) -> list[str]:
        return str(self).split("\n")


@dataclass
class Source:
    """A file's positions by path, such as ("pages", 2, "text"), and the problems found in it so far."""

    origin: str = "story"
    positions: dict[KeyPath, Position] = field(default_factory=dict)
    problems: list[tuple[Position, str]] = field(default_factory=list)

    def position(self, path: KeyPath) -> Position:
        while path and path not in self.positions:
            path = path[:-1]
        return self.positions.get(path, (0, 0))

    def where(self, path: KeyPath) -> str:
        return self._label(self.position(path))

    def report(self, path: KeyPath, message: str) -> None:
        self.report_at(self.position(path), message)

    def report_at(self, position: Position, message: str) -> None:
        """Note a problem. Reading stops once there are more than anyone would work through."""
        self.problems.append((position, message))
        if len(self.problems) > MAX_PROBLEMS:
            raise self.error()

    def fatal(self, position: Position, message: str) -> StoryError:
        """The error for a problem that reading cannot go past."""
        self.problems.append((position, message))
        return self.error()

    def error(self) -> StoryError:
        found = sorted(dict.fromkeys(self.problems), key=lambda problem: problem[0])
        if len(found) > MAX_PROBLEMS:
            found[MAX_PROBLEMS:] = [
                (found[MAX_PROBLEMS][0], "there are more problems; fix those above and check again")
            ]
        return StoryError("\n".join(f"{self._label(position)}: {_printable(text)}" for position, text in found))

    def _label(self, position: Position) -> str:
        return f"{self.origin}:{position[0] + 1}:{position[1] + 1}"


def _printable(message: str) -> str:
    """Messages quote the file, which must not break the line or send escapes to a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in message)


def shown(value: object) -> str:
    """A value in quotes, short enough for a message."""
    text = str(value)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a misspelling of."""
    folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:60].casefold(), folded, 1, 0.65)
    return folded[matches[0]] if matches else None
