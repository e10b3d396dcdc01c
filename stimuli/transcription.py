"""Recorded interviews to editable text, by Whisper on this computer. No audio leaves it."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from tqdm import tqdm

from .atomic import write_atomically
from .entities import OWN_ID, TRANSCRIPT_ENDING
from .errors import StimulusError
from .hub import load_pretrained

WHISPER_RATE_HZ = 16_000
CLIP_S = 30
MAX_RECORDING_S = 3 * 3600
# Whisper invents sentences for silence. -60 dB of full scale is below any usable speech.
SILENCE_PEAK = 0.001
AUDIO_ENDINGS = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aif", ".aiff", ".m4a", ".aac", ".wma")


def untranscribed(folder: Path) -> list[Path]:
    """The recordings in a participant's private folder that have no transcript yet."""
    recordings = sorted(f for f in folder.glob("[!.]*") if f.suffix.lower() in AUDIO_ENDINGS)
    return [path for path in recordings if not transcript_path(path).exists()]


def transcript_path(recording: Path) -> Path:
    return recording.with_name(recording.stem + TRANSCRIPT_ENDING)


def transcribe_interviews(folder: Path, model: str, language: str = "en") -> list[Path]:
    """Write a transcript beside each new recording. One that exists may be edited, and stays."""
    recordings = untranscribed(folder)
    if not all(OWN_ID.match(path.name.lower()) for path in recordings):
        raise StimulusError(
            f"A recording in {folder} is not named after its id, as in own_person_1.wav or "
            "own_person_1_part2.wav. Rename it."
        )
    written = []
    for recording in tqdm(recordings, desc="Transcribing", unit="file", disable=None):
        if not (path := transcript_path(recording)).exists():
            heading = "# Transcribed by Whisper. Correct it here, and delete the questions.\n"
            text = heading + transcribe(recording, model, language) + "\n"
            write_atomically(path, text.encode("utf-8-sig"))
            written.append(path)
    return written


def transcribe(recording: Path, model: str, language: str = "en") -> str:
    """The speech in an audio file, a line for each half minute or so."""
    clips = [clip for clip in _clips(recording) if np.abs(clip).max() > SILENCE_PEAK]
    if not clips:
        raise StimulusError(f"{recording} is silent. Check the microphone and record it again.")
    processor, whisper = _load_whisper(model)
    options = {}
    if getattr(whisper.generation_config, "is_multilingual", False):
        if f"<|{language}|>" not in whisper.generation_config.lang_to_id:
            raise StimulusError(f"{model} does not know the language '{language}'.")
        options = {"language": language, "task": "transcribe"}
    lines = []
    for clip in clips:
        inputs = processor(clip, sampling_rate=WHISPER_RATE_HZ, return_tensors="pt")
        pieces = whisper.generate(inputs.input_features, **options)
        lines.append(processor.batch_decode(pieces, skip_special_tokens=True)[0].strip())
    return "\n".join(lines)


@lru_cache(maxsize=1)
def _load_whisper(model: str) -> tuple[Any, Any]:
    whisper = load_pretrained("WhisperForConditionalGeneration", model).float()
    return load_pretrained("WhisperProcessor", model), whisper


def _clips(recording: Path) -> Iterator[np.ndarray]:
    """Mono clips that Whisper can hear whole, each cut at the quietest moment near its end."""
    from scipy.signal import resample_poly

    try:
        audio = soundfile.SoundFile(recording)
    except soundfile.LibsndfileError as error:
        raise StimulusError(f"{recording} cannot be read. Save it as WAV, FLAC or MP3.") from error
    with audio:
        rate_hz, rest = audio.samplerate, np.empty(0, dtype=np.float32)
        if audio.frames > MAX_RECORDING_S * rate_hz:
            raise StimulusError(f"{recording} is over {MAX_RECORDING_S // 3600} hours. Split it.")
        while True:
            block = audio.read(CLIP_S * rate_hz - len(rest), dtype="float32", always_2d=True)
            clip = np.concatenate([rest, block.mean(axis=1)])
            if not len(clip):
                return
            cut = _quietest(clip, rate_hz) if len(clip) == CLIP_S * rate_hz else len(clip)
            yield resample_poly(clip[:cut], WHISPER_RATE_HZ, rate_hz)
            rest = clip[cut:]


def _quietest(clip: np.ndarray, rate_hz: int) -> int:
    """The middle of the quietest fifth of a second among the last eight seconds."""
    size = max(rate_hz // 5, 1)
    tail = clip[-40 * size :]
    return (
        len(clip)
        - len(tail)
        + int((tail.reshape(-1, size) ** 2).sum(axis=1).argmin() * size + size // 2)
    )
