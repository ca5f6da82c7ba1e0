"""Train a CLIP-style byte-pair tokenizer on the world's captions: python -m mini.vocabulary WORKDIR"""

import json
import random
import sys
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import CLIPTokenizer

from mini import world
from mini.nets import VOCAB


def main(work: Path) -> None:
    rng = random.Random(0)
    bpe = Tokenizer(models.BPE(end_of_word_suffix="</w>"))
    bpe.pre_tokenizer = pre_tokenizers.Whitespace()
    bpe.train_from_iterator(
        (world.caption(world.random_scene(rng), rng) for _ in range(40_000)),
        trainers.BpeTrainer(vocab_size=VOCAB, end_of_word_suffix="</w>", show_progress=False),
    )
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokens, merges = alphabet + [c + "</w>" for c in alphabet], []
    for left, right in json.loads(bpe.to_str())["model"]["merges"]:
        if len(tokens) < VOCAB - 2 and left + right not in tokens:
            merges.append((left, right))
            tokens.append(left + right)
    tokens += ["<|startoftext|>", "<|endoftext|>"]
    assert len(tokens) == VOCAB and tokens[0] == "!"
    for name, pad in (("tokenizer", "<|endoftext|>"), ("tokenizer_2", "!")):
        CLIPTokenizer(
            vocab={t: i for i, t in enumerate(tokens)}, merges=merges, pad_token=pad, model_max_length=77
        ).save_pretrained(work / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
