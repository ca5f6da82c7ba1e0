import numpy as np
import pytest
import torch
from PIL import Image
from transformers import Swin2SRConfig, Swin2SRForImageSuperResolution

from storygen.book.formats.upscale import Upscaler
from storygen.errors import ModelError
from tests.book.making import leaf, manuscript, write


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    torch.manual_seed(0)
    network = Swin2SRForImageSuperResolution(Swin2SRConfig(embed_dim=8, depths=[1], num_heads=[1], upscale=2)).eval()
    for name, weights in network.named_parameters():
        if "conv" in name and weights.ndim == 4:
            torch.nn.init.kaiming_normal_(weights, a=2)
    folder = tmp_path_factory.mktemp("swin2sr")
    network.save_pretrained(folder)
    return network, folder


def test_tiles_join_into_what_the_model_gives_for_the_whole_picture(model, tmp_path):
    network, folder = model
    pixels = np.random.default_rng(0).integers(0, 256, (64, 256, 3), np.uint8)
    tiled = np.asarray(Upscaler(str(folder), Image.open, tmp_path).enlarge(Image.fromarray(pixels[:61, :253])))
    with torch.inference_mode():
        whole = network(torch.tensor(pixels).permute(2, 0, 1)[None] / 255).reconstruction[0].permute(1, 2, 0)
    assert tiled.shape == (122, 506, 3)
    assert tiled.std() > 20
    assert np.abs(tiled[32:96, 32:480] - 255 * whole.clamp(0, 1).numpy()[32:96, 32:480]).max() < 1


def test_print_uses_the_upscaler_and_still_tells_the_true_resolution(model, tmp_path):
    book = manuscript(leaf(layout="framed"))
    plain = write(tmp_path / "plain", book, formats=["print"])
    enlarged = write(tmp_path / "enlarged", book, formats=["print"], upscaler=str(model[1]))
    assert enlarged[-1] == plain[-1].replace("resampled", "enlarged by the upscaler and resampled")
    assert (tmp_path / "plain/print.pdf").read_bytes() != (tmp_path / "enlarged/print.pdf").read_bytes()
    assert "was not used" in write(tmp_path / "screen", book, upscaler=str(model[1]))[0]


def test_pickled_weights_are_refused(model, tmp_path):
    model[0].config.save_pretrained(tmp_path)
    torch.save(model[0].state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelError, match="safetensors"):
        Upscaler(str(tmp_path), Image.open, tmp_path)
