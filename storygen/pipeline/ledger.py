"""What a store remembers of each slot: every try, for ever, and which one is kept.

tries/KEY/N.json    a picture's hash, how it was drawn and what was measured in it; written once
choices/KEY.json    the Choice; written when the gate has settled the slot, or the author overrules it
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from storygen.errors import StoreError
from storygen.pipeline.slots import Slot
from storygen.store import Shelf

if TYPE_CHECKING:
    from storygen.scoring import Reading

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Try:
    number: int
    picture: str  # Its SHA-256.
    seed: int
    cast: list[str]
    context: list[str]  # The scenes that were encoded together with its own.
    settings: dict[str, Any]
    measured: dict[str, Any]

    def reading(self, slot: Slot) -> Reading:
        """Under the names that the characters have now."""
        from storygen.scoring import Reading

        reading = Reading.from_json(self.measured)
        names = dict(zip(self.cast, slot.cast, strict=True))
        return replace(reading, figures={names[name]: figure for name, figure in reading.figures.items()})


@dataclass(frozen=True)
class Choice:
    kept: int | None = None
    picture: str | None = None
    first: int = 1  # Earlier tries are out of the running, because the author asked for another.
    origin: int = 1  # The try that starts from the slot's own seed.
    failed_with: int | None = None  # If the kept try failed the gate, the redraws that were allowed.

    def settled(self, redraws: int) -> bool:
        return self.kept is not None and (self.failed_with is None or self.failed_with >= redraws)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """For requests to a store, which mostly wait."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, items))


class Ledger:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf

    def choices(self, slots: Iterable[Slot]) -> dict[Slot, Choice]:
        unique = list(dict.fromkeys(slots))
        records = in_parallel(lambda slot: self.shelf.get_record(f"choices/{slot.key}.json"), unique)
        return {slot: Choice(**record or {}) for slot, record in zip(unique, records, strict=True)}

    def choose(self, slot: Slot, choice: Choice) -> None:
        self.shelf.put_record(f"choices/{slot.key}.json", asdict(choice))

    def tries(self, slots: Iterable[Slot]) -> dict[Slot, dict[int, Try]]:
        """Each slot's tries by number, oldest first."""
        paths = defaultdict(list)
        for path in self.shelf.records("tries/"):
            paths[path.split("/")[1]].append(path)

        def read(slot: Slot) -> tuple[Slot, dict[int, Try]]:
            found = [Try(**record) for record in map(self.shelf.get_record, paths[slot.key]) if record]
            return slot, {attempt.number: attempt for attempt in sorted(found, key=lambda attempt: attempt.number)}

        return dict(in_parallel(read, dict.fromkeys(slots)))

    def kept(self, slots: Iterable[Slot]) -> dict[Slot, Try]:
        """The kept try of each slot that has one."""

        def read(item: tuple[Slot, Choice]) -> tuple[Slot, Try]:
            slot, choice = item
            if (record := self.shelf.get_record(f"tries/{slot.key}/{choice.kept}.json")) is None:
                raise StoreError(f"A picture's record in {self.shelf.location} is damaged. Render with --fresh.")
            return slot, Try(**record)

        return dict(in_parallel(read, [item for item in self.choices(slots).items() if item[1].kept]))

    def add(self, slot: Slot, attempt: Try) -> Try:
        """If another run stored this try first, its picture is the one returned, so that both go on alike."""
        return Try(**self.shelf.put_record(f"tries/{slot.key}/{attempt.number}.json", asdict(attempt), replace=False))

    def reopen(self, slots: Iterable[Slot], *, same_seeds: bool) -> None:
        """Ask for new pictures. The request is stored, so a run that dies leaves it to the next."""
        choices = self.choices(slots)
        for slot, tries in self.tries(choices).items():
            if first := max([*tries, choices[slot].kept or 0]):
                self.choose(slot, Choice(first=first + 1, origin=first + 1 if same_seeds else choices[slot].origin))
