"""Which try to keep, what to draw next, and what a book's first pages teach. Pure functions of tries and verdicts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from storygen.drawing.settings import FREEDOM, LIKENESS
from storygen.pipeline.slots import derive_seed
from storygen.store.tries import Choice, Levers, Outcome, Try

if TYPE_CHECKING:
    from storygen.scoring import Verdict

_CURES = {"likeness": ({"looks", "missing"}, LIKENESS), "freedom": ({"scene", "pose"}, FREEDOM)}
"""For each lever, the kinds of fault that raising it answers, and its positions. Other faults get only a new seed."""
_COMMON_SHARE, _COMMON_COUNT = 0.25, 2
"""A fault is common if it strikes this share of tries, and this many."""


class Judged(NamedTuple):
    attempt: Try
    verdict: Verdict


def seed_for(choice: Choice, own_seed: int, number: int) -> int:
    seed = own_seed if choice.seed is None else choice.seed
    return seed if number == choice.seeded else derive_seed(seed, number - choice.seeded)


def until_passed(tries: Sequence[Judged]) -> Sequence[Judged]:
    """Any later tries were drawn under other verdicts. Leaving them out lets a resumed run decide as the first did."""
    return tries[: next((index + 1 for index, one in enumerate(tries) if one.verdict.passed), None)]


def best(tries: Sequence[Judged], kept: int | None = None) -> Judged:
    """A picture that the book already has stays if it passes."""
    standing = [one for one in tries if one.attempt.number == kept and one.verdict.passed]
    return max(standing or until_passed(tries), key=lambda one: ("unfit" not in one.verdict.kinds, one.verdict.score))


def next_levers(tries: Sequence[Judged], start: Levers, redraws: int, base: Levers | None) -> Levers | None:
    """How to draw a slot's next try, or None if it needs or may have no more.

    `start` is where its first try begins. `base` is the author's own setting, or None if no lever may be moved.
    """
    if not tries:
        return start
    # A picture that is unfit would be left out of the book, so it is always worth another try.
    allowed = max(redraws, int(all("unfit" in one.verdict.kinds for one in tries)))
    if len(tries) > allowed or any(one.verdict.passed for one in tries):
        return None
    last = tries[-1]
    if base is None:
        return start
    raised = {
        lever: min(
            max(getattr(last.attempt.levers, lever) + bool(kinds & last.verdict.kinds), getattr(start, lever)),
            positions[-1],
        )
        for lever, (kinds, positions) in _CURES.items()
    }
    return _paired(Levers(**raised), base)


def outcomes(tries: Sequence[Judged]) -> tuple[Outcome, ...]:
    return tuple(
        Outcome(levers=one.attempt.levers, kinds=tuple(sorted(one.verdict.kinds))) for one in until_passed(tries)
    )


def learn(seen: Iterable[Outcome], start: Levers) -> Levers:
    """Where later pages start: each lever is raised while its fault is common and the next position has less of it."""
    seen, learnt = list(seen), {}
    for lever, (kinds, positions) in _CURES.items():
        faulty = {
            position: [bool(kinds & set(one.kinds)) for one in seen if getattr(one.levers, lever) == position]
            for position in positions
        }
        shares = {position: fmean(found) for position, found in faulty.items() if found}
        position = getattr(start, lever)
        while (
            sum(faulty[position]) >= _COMMON_COUNT
            and shares[position] >= _COMMON_SHARE
            and shares.get(position + 1, 1) < shares[position]
        ):
            position += 1
        learnt[lever] = position
    return _paired(Levers(**learnt), start)


def _paired(levers: Levers, base: Levers) -> Levers:
    """Freedom takes away some of what holds the looks, so it comes with a step of likeness."""
    least = min(base.likeness + bool(levers.freedom), LIKENESS[-1])
    return levers.changed(likeness=max(levers.likeness, least))
