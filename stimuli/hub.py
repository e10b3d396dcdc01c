"""The one door to Hugging Face models: fetched once, then loaded quietly and with no network."""

import json
import logging
import os
from pathlib import Path
from typing import Any

from .cache import file_stamp
from .errors import StimulusError

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def fetch_model(name: str) -> Path:
    """The folder of a model, given as a folder or by its name on the hub. Imports no torch."""
    if Path(name).expanduser().is_dir():
        folder = Path(name).expanduser()
        if not _is_complete(folder):
            raise StimulusError(
                f"The folder {name} holds no model: it needs config.json and weights."
            )
        return folder
    return cached_model(name) or _download(name)


def cached_model(name: str) -> Path | None:
    """The model's folder, if it has been downloaded in full."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        return None
    folder = Path(config).parent if isinstance(config, str) else None
    return folder if folder and _is_complete(folder) else None


def model_stamp(name: str) -> object:
    """What changes when the model does: its revision, or the state of a local folder."""
    folder = fetch_model(name)
    return folder.name if folder.parent.name == "snapshots" else file_stamp(folder)


def load_pretrained(class_name: str, name: str, **options: Any) -> Any:
    """`transformers.<class_name>.from_pretrained`, for a model, tokenizer, processor or config."""
    folder = fetch_model(name)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, class_name).from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, **options
        )
    # Each file format and tokenizer back end has its own exception class.
    except Exception as error:
        raise StimulusError(f"The model {name} cannot be loaded: {_first_line(error)}") from error


def is_causal(name: str) -> bool:
    """Whether the model predicts each word from those before it, as surprisal requires."""
    try:
        config = json.loads((fetch_model(name) / "config.json").read_bytes())
    except ValueError as error:
        raise StimulusError(f"The config.json of the model {name} is damaged.") from error
    heads = config.get("architectures") or []
    if heads and all(head.endswith(("ForCausalLM", "LMHeadModel")) for head in heads):
        return "XLM" not in heads[0] or bool(config.get("causal") or config.get("is_decoder"))
    return bool(config.get("is_decoder")) and not config.get("is_encoder_decoder")


def may_download_elsewhere() -> bool:
    """Whether taggers and static vectors, which are not on the hub, may be downloaded."""
    switches = (os.environ.get(name, "") for name in ("HF_HUB_OFFLINE", "WORDLOCK_HUB_ONLY"))
    return all(switch.lower() in ("", "0", "false") for switch in switches)


def _is_complete(folder: Path) -> bool:
    for pattern in _WEIGHTS:
        if files := sorted(folder.glob(pattern)):
            n_shards = files[0].stem.rpartition("-of-")[2]
            is_whole = not n_shards.isdecimal() or len(files) == int(n_shards)
            return is_whole and (folder / "config.json").exists()
    return False


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from tqdm.auto import tqdm

    class TerminalOnlyBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"disable": None, "leave": False})

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # The weights come last, so that an interrupted download never looks complete.
        for patterns in (_SMALL_FILES, *_WEIGHTS):
            folder = snapshot_download(
                name, allow_patterns=patterns, ignore_patterns="*/*", tqdm_class=TerminalOnlyBar
            )
            if _is_complete(Path(folder)):
                return Path(folder)
    except Exception as error:
        raise StimulusError(
            f"The model {name} is not on this computer and could not be downloaded "
            f"({type(error).__name__}). Check its name on Hugging Face and the internet connection."
        ) from error
    raise StimulusError(f"{name} has no PyTorch weights on Hugging Face. Choose another model.")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
