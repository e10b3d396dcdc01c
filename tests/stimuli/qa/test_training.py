from itertools import count

import numpy as np
import pytest
import torch

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.qa.answering import find_spans, predict
from wordlock.stimuli.qa.checkpoints import load_answerer, load_checkpoint
from wordlock.stimuli.qa.recipe import STATE_FILE
from wordlock.stimuli.qa.scoring import score
from wordlock.stimuli.qa.training import SAVE_EVERY_S, train

from .tiny import write_backbone


def changed(recipe, **changes):
    return recipe.model_copy(update=changes)


def test_a_tiny_set_is_learned_to_perfection(examples, recipe, tmp_path):
    train(examples, changed(recipe, epochs=250, backbone_dropout=False), tmp_path)
    model, progress = load_checkpoint(tmp_path)
    assert score(examples, predict(model, examples, may_abstain=True))["exact"] == 100
    losses = np.array(progress["losses"])
    assert all(losses[-20:].mean(axis=0) < 0.7 * losses[0]), "the mask and the answer loss fall"
    tokens = torch.randn(1, 5, 32)
    assert not torch.equal(model.convolution(tokens), tokens)


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(examples, recipe, tmp_path):
    recipe = changed(recipe, epochs=3, batch_size=3, crop_tokens=16)
    ticks = count()

    def clock():
        if (tick := next(ticks)) == 9:
            raise KeyboardInterrupt
        return tick * SAVE_EVERY_S

    with pytest.raises(KeyboardInterrupt):
        train(examples, recipe, tmp_path / "broken", clock)
    assert len(load_checkpoint(tmp_path / "broken")[1]["losses"]) == 4
    resumed = train(examples, recipe, tmp_path / "broken")
    unbroken = train(examples, recipe, tmp_path / "unbroken")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


def test_another_run_never_overwrites_a_checkpoint(examples, recipe, tmp_path):
    train(examples, recipe, tmp_path)
    stored = (tmp_path / STATE_FILE).read_bytes()
    with pytest.raises(StimulusError, match="epochs = 2, other questions"):
        train(examples[1:], changed(recipe, epochs=3), tmp_path)
    train(examples, recipe, tmp_path)
    assert (tmp_path / STATE_FILE).read_bytes() == stored

    (tmp_path / STATE_FILE).write_bytes(stored[: len(stored) // 2])
    with pytest.raises(StimulusError, match="cannot be read"):
        load_answerer(str(tmp_path))


def test_the_ablations_train_and_answerable_questions_teach_no_abstaining(
    examples, recipe, tmp_path
):
    answerable = [example for example in examples if example.answers]
    train(answerable, changed(recipe, mask_share=0, convolution_blocks=0), tmp_path)
    model, progress = load_checkpoint(tmp_path)
    assert [mask_loss for mask_loss, _ in progress["losses"]] == [0, 0]
    assert not list(model.convolution.parameters())
    assert all(span.is_answer for span in find_spans(model, examples))


@pytest.mark.parametrize(
    "kind", ["albert", "deberta-v2", "distilbert", "electra", "modernbert", "mpnet", "roberta"]
)
def test_other_encoders_train_their_convolution_and_are_restored(examples, recipe, tmp_path, kind):
    backbone = str(write_backbone(tmp_path / kind, kind))
    model = train(examples, changed(recipe, backbone=backbone), tmp_path / "run")
    assert all(weight.grad.any() for weight in model.convolution.parameters())
    restored = load_answerer(str(tmp_path / "run"))
    assert find_spans(restored, examples) == find_spans(model, examples)


def test_an_encoder_that_was_never_trained_to_answer_is_refused(recipe):
    with pytest.raises(StimulusError, match="has not been trained to answer"):
        load_answerer(recipe.backbone)
