from dataclasses import replace

from storygen.scoring.grids import cells
from tests.scoring.pictures import FOX, fox, picture

BEAR = fox(species="bear", fur="brown", shirt="red", pattern="plain")
STANDING = ("standing", "nowhere", "day")


def overlap(found, true):
    true = cells(true, len(found))
    return (found & true).sum() / (found | true).sum()


def cast():
    """Only one reference says where its character is."""
    pip, bo = picture([FOX], STANDING), picture([BEAR], STANDING, ["bo"])
    return {"pip": ("fox", replace(pip, masks={})), "bo": ("bear", bo)}


def test_each_of_two_characters_gets_its_own_place(dino):
    drawn = picture([FOX, BEAR], names=["pip", "bo"])
    masks = dino.find(drawn.image, cast())
    assert all(overlap(masks[name], drawn.masks[name]) > 0.5 for name in ("pip", "bo"))
    assert not (masks["pip"] & masks["bo"]).any()


def test_an_absent_character_gets_an_empty_mask(dino):
    alone = picture()
    masks = dino.find(alone.image, cast())
    assert overlap(masks["pip"], alone.masks["pip"]) > 0.5
    assert not masks["bo"].any()
    assert not any(mask.any() for mask in dino.find(picture(cast=[]).image, cast()).values())


def test_without_dinov2_nobody_is_looked_for(colours_only):
    assert colours_only.find(picture().image, cast()) == {}
    assert "dinov2" in colours_only.unmeasured
