import pytest

from wordlock.stimuli.qa.recipe import Recipe
from wordlock.stimuli.qa.squad import read_squad

from .tiny import write_backbone, write_squad


@pytest.fixture(scope="package")
def examples(tmp_path_factory):
    return read_squad(write_squad(tmp_path_factory.mktemp("squad") / "tiny.json"))


@pytest.fixture(scope="package")
def recipe(tmp_path_factory):
    backbone = str(write_backbone(tmp_path_factory.mktemp("backbone")))
    return Recipe(backbone=backbone, convolution_channels=8, batch_size=8, learning_rate=3e-3)
