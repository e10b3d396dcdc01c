"""Builds ESSM from a pretrained backbone, and stores and restores it in a folder."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

from ..atomic import write_atomically
from ..errors import StimulusError
from ..hub import load_pretrained
from .model import Essm, best_device
from .recipe import STATE_FILE, Recipe

FORMAT_VERSION = 1
BACKBONE_FOLDER = "essm-backbone"  # Its configuration and tokenizer.


def new_model(recipe: Recipe) -> Essm:
    """Keeps the heads that the backbone was published with, and starts the others afresh."""
    config = load_pretrained("AutoConfig", recipe.backbone)
    has_answer_head = _has_answer_head(config)
    if not recipe.backbone_dropout:
        for name, value in config.to_dict().items():
            if "dropout" in name and isinstance(value, float):
                setattr(config, name, 0.0)
    torch.manual_seed(recipe.seed)
    backbone = load_pretrained("AutoModelForMaskedLM", recipe.backbone, config=config)
    backbone.tie_weights()  # A head that starts afresh is otherwise left untied.
    model = Essm(backbone.float(), load_pretrained("AutoTokenizer", recipe.backbone), recipe)
    if has_answer_head:
        model.span_head = load_answerer(recipe.backbone).span_head
    return model.to(best_device())


def load_answerer(name: str) -> Essm:
    """A checkpoint's folder, or a Hugging Face answerer under a neutral convolution."""
    if (Path(name).expanduser() / STATE_FILE).exists():
        return load_checkpoint(Path(name).expanduser())[0].eval()
    if not _has_answer_head(load_pretrained("AutoConfig", name)):
        raise StimulusError(
            f"{name} has not been trained to answer questions. Name a model that has, "
            "or train it with `wordlock qa train`."
        )
    backbone = load_pretrained("AutoModelForQuestionAnswering", name).float()
    if not isinstance(getattr(backbone, "qa_outputs", None), torch.nn.Linear):
        raise StimulusError(
            f"{name} has an answer head that is not one linear layer, as ESSM's is. "
            "Name another model, or train its plain encoder with `wordlock qa train`."
        )
    model = Essm(backbone, load_pretrained("AutoTokenizer", name), Recipe(backbone=name))
    model.span_head = backbone.qa_outputs
    return model.to(best_device()).eval()


def save_checkpoint(folder: Path, model: Essm, progress: dict[str, Any]) -> None:
    """An interruption leaves the previous checkpoint whole."""
    if not (folder / STATE_FILE).exists():
        model.backbone.config.save_pretrained(folder / BACKBONE_FOLDER)
        model.tokenizer.save_pretrained(folder / BACKBONE_FOLDER)
    state = {
        "version": FORMAT_VERSION,
        "recipe": model.recipe.model_dump(),
        "abstains": model.abstains,
        "weights": model.state_dict(),
        "progress": progress,
    }
    content = io.BytesIO()
    torch.save(state, content)
    write_atomically(folder / STATE_FILE, content.getbuffer())


def load_checkpoint(folder: Path) -> tuple[Essm, dict[str, Any]]:
    """The model, and the progress that was saved with it."""
    path = folder / STATE_FILE
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, KeyError, IndexError, pickle.UnpicklingError):
        raise StimulusError(
            f"{path} cannot be read. Restore it, or train again into a new folder."
        ) from None
    if not isinstance(state, dict) or state.get("version") != FORMAT_VERSION:
        raise StimulusError(f"{path} is not a checkpoint that this version of Wordlock reads.")
    described = folder / BACKBONE_FOLDER
    if not (described / "config.json").exists():
        raise StimulusError(f"{described} is missing. Copy the checkpoint's whole folder.")
    options = {"local_files_only": True, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(described, **options)
    backbone = AutoModelForMaskedLM.from_config(config, trust_remote_code=False)
    tokenizer = AutoTokenizer.from_pretrained(described, **options)
    model = Essm(backbone.float(), tokenizer, Recipe(**state["recipe"]))
    model.load_state_dict(state["weights"])
    model.abstains = state["abstains"]
    model.trained_on = frozenset(state["progress"]["articles"])
    return model.to(best_device()), state["progress"]


def _has_answer_head(config: Any) -> bool:
    return any(name.endswith("ForQuestionAnswering") for name in config.architectures or ())
