import random
from dataclasses import replace

from storygen.flows.splitting import Need, Piece, make_shards


def need(name, pages, references=1, model="mini", divisible=True):
    return Need(
        Piece(story=name, book=name, fingerprint="", pages=list(range(1, pages + 1))), references, model, divisible
    )


def books(shards):
    return [[piece.book for piece in shard] for shard in shards]


def test_short_books_share_a_model_load_unless_the_model_differs():
    needs = [need("a", 3), need("b", 3, model="other"), need("c", 3), need("d", 3)]
    assert books(make_shards(needs, 8, share=True)) == [["a", "c"], ["b"], ["d"]]
    assert books(make_shards(needs, 8, share=False)) == [["a"], ["b"], ["c"], ["d"]]


def test_the_first_shard_draws_the_whole_opening_and_the_others_wait_for_it():
    book = replace(need("a", 12, references=0), opening=frozenset({1, 2, 3, 4, 11}))
    pieces = [piece for [piece] in make_shards([book], 4, share=True)]
    assert [(piece.pages, piece.follows) for piece in pieces] == [
        ([1, 2, 3, 4, 11], False),
        ([5, 6, 7], True),
        ([8, 9, 10, 12], True),
    ]


def test_every_page_is_drawn_once_and_one_shard_draws_the_references():
    rng = random.Random(0)
    for _ in range(300):
        size = rng.randint(1, 12)
        needs = [
            need(str(name), rng.randint(0, 60), rng.randint(0, 2), rng.choice("xy"), rng.random() < 0.8)
            for name in range(rng.randint(0, 8))
        ]
        shards = make_shards(needs, size, share=rng.random() < 0.5)
        for book in needs:
            pieces = [piece for shard in shards for piece in shard if piece.book == book.piece.book]
            assert [page for piece in pieces for page in piece.pages] == book.piece.pages
            assert [piece.follows for piece in pieces] == [False] + [book.references > 0] * (len(pieces) - 1)
            assert len(pieces) == 1 or (book.divisible and all(size <= len(p.pages) < 2 * size for p in pieces))
        assert all(len(shard) == 1 for shard in shards if any(piece.follows for piece in shard))
