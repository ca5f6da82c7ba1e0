import json
import string
from dataclasses import replace

import pytest
import torch
import transformers as hf
from tokenizers import Tokenizer
from tokenizers.models import BPE

from storygen.scoring.checkpoints import Checkpoints
from storygen.scoring.scorer import Scorer

NARROW = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(scope="session")
def absent(tmp_path_factory):
    """Checkpoints that fail to load, without asking the hub."""
    return Checkpoints(*[str(tmp_path_factory.mktemp("empty"))] * 5)


@pytest.fixture(scope="session")
def colours_only(absent):
    return Scorer("cpu", checkpoints=absent)


@pytest.fixture(scope="session")
def dino(absent):
    """The real DINOv2-small, and nothing else."""
    scorer = Scorer("cpu", checkpoints=replace(absent, dinov2=Checkpoints().dinov2))
    if not scorer.load("dinov2"):
        pytest.skip("facebook/dinov2-small could not be downloaded")
    return scorer


@pytest.fixture(scope="session")
def siglip(absent):
    """The real SigLIP, and nothing else."""
    scorer = Scorer("cpu", checkpoints=replace(absent, siglip=Checkpoints().siglip))
    if not scorer.load("siglip"):
        pytest.skip("google/siglip-base-patch16-224 could not be downloaded")
    return scorer


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Every encoder's real classes, narrow and with random weights, saved as checkpoints."""
    torch.manual_seed(0)

    def save(name, *parts):
        folder = tmp_path_factory.mktemp("checkpoints") / name
        for part in parts:
            part.save_pretrained(folder)
        return folder

    letters = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    vocabulary = {token: i for i, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    text = NARROW | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53, "intermediate_size": 32}
    clip_config = hf.CLIPConfig(text_config=text, vision_config=NARROW | {"intermediate_size": 32}, projection_dim=16)
    clip = save("clip", hf.CLIPModel(clip_config), hf.CLIPImageProcessorPil())
    (clip / "vocab.json").write_text(json.dumps(vocabulary))
    (clip / "merges.txt").write_text("#version: 0.2\n")

    layers = NARROW | {"intermediate_size": 32}
    special = {"vocab_size": 29, "bos_token_id": None, "eos_token_id": 0, "pad_token_id": 0}
    siglip_config = hf.SiglipConfig(text_config=layers | special, vision_config=layers)
    siglip = save("siglip", hf.SiglipModel(siglip_config), hf.SiglipImageProcessorPil())
    symbols = {token: i for i, token in enumerate(["</s>", "<unk>", " ", *string.ascii_lowercase])}
    Tokenizer(BPE(symbols, [], unk_token="<unk>")).save(str(siglip / "tokenizer.json"))

    backbone = hf.RTDetrResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4])
    sizes = {"encoder_hidden_dim": 32, "encoder_ffn_dim": 32, "d_model": 32, "decoder_ffn_dim": 32}
    channels = {"encoder_in_channels": [8] * 3, "decoder_in_channels": [32] * 3}
    detector = hf.RTDetrForObjectDetection(
        hf.RTDetrConfig(backbone_config=backbone, decoder_layers=1, num_queries=5, num_labels=2, **sizes, **channels)
    )
    detector.model.decoder.class_embed[0].bias.data = torch.tensor([9.0, -9.0])  # It always sees a person.
    pose_config = hf.VitPoseConfig(backbone_config=hf.VitPoseBackboneConfig(**NARROW, out_indices=[1]), num_labels=17)
    pose = hf.VitPoseForPoseEstimation(pose_config)
    pose.head.conv.bias.data.fill_(1)  # It is always confident.
    folders = (
        save("dinov2", hf.Dinov2Model(hf.Dinov2Config(**NARROW)), hf.BitImageProcessorPil()),
        siglip,
        clip,
        save("detector", detector, hf.RTDetrImageProcessorPil(size={"height": 64, "width": 64})),
        save("pose", pose, hf.VitPoseImageProcessorPil()),
    )
    return Checkpoints(*map(str, folders))


@pytest.fixture(scope="session")
def thorough(tiny):
    return Scorer("cpu", checkpoints=tiny)
