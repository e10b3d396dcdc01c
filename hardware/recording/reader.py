"""Opens a recording of any format."""

from pathlib import Path

from ..errors import HardwareError
from .index import index_xdf
from .log import is_ours
from .mne_files import SUFFIXES, open_with_mne
from .others import open_others
from .ours import open_ours
from .recording import Recording

_HEADER_OF = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}


def open_recording(path: Path | str) -> Recording:
    """Read the headers, the markers and the clock. Samples are read when they are asked for."""
    path = Path(path)
    if not path.is_file():
        raise HardwareError(f"There is no file {path}. Check its name and folder.")
    suffix = path.suffix.lower()
    if suffix in _HEADER_OF and path.with_suffix(_HEADER_OF[suffix]).is_file():
        return open_with_mne(path.with_suffix(_HEADER_OF[suffix]))
    if path.name.lower().endswith(SUFFIXES):
        return open_with_mne(path)
    if suffix != ".xdf":
        raise HardwareError(
            f"{path} is not a recording that Wordlock reads: XDF, BDF, EDF, BrainVision (.vhdr), "
            "EEGLAB (.set) or FIF."
        )
    index = index_xdf(path)
    return open_ours(index) if is_ours(index) else open_others(index)
