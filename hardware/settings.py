"""The [amplifier] and [triggers] tables of study.toml."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

Code = Annotated[int, Field(ge=0, le=255)]


class AmplifierSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """Where the EEG comes from and what its channels are."""

    source: str = Field(default="emulator://beats", min_length=1, max_length=2000)
    """The amplifier's address, such as "biosemi://localhost:778?channels=128&ex=8&rate=2048",
    "beats://0.0.0.0:8080?rate=250" or "lsl://NAME"; "none" if another program records the EEG."""
    channel_names: list[str] = Field(default=[], max_length=2048)
    """Names for the first channels, in the amplifier's order; [] keeps the amplifier's names."""
    rename_channels: dict[str, str] = {}
    """New names for single channels, such as { EX1 = "M1", EX3 = "VEOG" }."""
    channel_types: dict[str, Literal["eeg", "eog", "ecg", "emg", "misc", "stim"]] = {}
    """What single channels measure, by their new names, such as { M1 = "eeg", VEOG = "eog" }."""
    montage: str = ""
    """The cap's layout, such as "biosemi64", or a file of electrode positions; "" finds the
    positions from the channels' names."""
    latency_ms: float = Field(default=0.0, ge=-1000, le=1000)
    """How long a sample takes to reach this computer, as measured with a photodiode."""
    mains_hz: Literal[50, 60] = 50
    """The frequency of the mains: 50 in most of the world, 60 in most of the Americas."""
    photodiode_channel: str = ""
    """The channel that a light sensor on the screen is plugged into, or "" for none."""
    gaze_stream: str = ""
    """The name of an eye tracker's LSL stream to record with the EEG, or "" for none."""
    publish: bool = False
    """Offer the EEG to other programs over LSL; any computer on the network can then read it."""
    lab_network: bool = False
    """Look for LSL streams, and announce ours, on the lab's network and not only this computer."""


class TriggerSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The cable that sends a pulse to the amplifier whenever a screen appears."""

    box: Literal["none", "biosemi", "mmbt-s", "mmbt-s-latched", "triggerbox", "triggerbox-plus"] = (
        "none"
    )
    """The trigger cable or box: "none", "biosemi", "mmbt-s" (switch at P), "mmbt-s-latched"
    (switch at S), "triggerbox" or "triggerbox-plus"."""
    port: str = ""
    """Its serial port, such as "COM3" or "/dev/ttyUSB0"."""
    pulse_ms: float = Field(default=10.0, ge=1, le=100)
    """How long a pulse lasts, on the boxes that leave this to the computer."""
    word_code: Code = 1
    """The code for a word; 0, here and below, sends nothing."""
    target_code: Code = 2
    """The code for a target word."""
    sentence_code: Code = 3
    """The code for a whole sentence."""
    fixation_code: Code = 4
    """The code for the fixation cross."""
    question_code: Code = 5
    """The code for a question."""
    message_code: Code = 6
    """The code for instructions and breaks."""
    end_code: Code = 7
    """The code for the end of the run."""
    condition_codes: dict[str, Code] = {}
    """Codes for the words and sentences of each condition, such as { related = 10 }."""
    target_codes: dict[str, Code] = {}
    """Codes for the target words of each condition, such as { related = 11, unrelated = 21 }."""

    @model_validator(mode="after")
    def _box_has_a_port(self) -> Self:
        if self.box != "none" and not self.port:
            raise ValueError(f'box "{self.box}" needs a port, such as "COM3" or "/dev/ttyUSB0"')
        return self
