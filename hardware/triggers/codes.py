"""Which code each screen sends."""

from collections import defaultdict

from ..settings import TriggerSettings


def _codes_by_kind(settings: TriggerSettings) -> dict[str, int]:
    return {
        "word": settings.word_code,
        "sentence": settings.sentence_code,
        "fixation": settings.fixation_code,
        "question": settings.question_code,
        "message": settings.message_code,
        "end": settings.end_code,
    }


def code_for(
    settings: TriggerSettings, kind: str, condition: str | None = None, target: bool = False
) -> int:
    """The most specific code set for a screen, or 0 if it sends none."""
    if settings.box == "none":
        return 0
    code = _codes_by_kind(settings).get(kind, 0)
    if kind not in ("word", "sentence"):
        return code
    if target:
        return settings.target_codes.get(condition or "", settings.target_code)
    return settings.condition_codes.get(condition or "", code)


def codebook(settings: TriggerSettings) -> dict[int, str]:
    """What each code means, in ascending order."""
    meanings = defaultdict(list)
    for kind, code in _codes_by_kind(settings).items():
        meanings[code].append(kind)
    meanings[settings.target_code].append("target word")
    for condition, code in settings.condition_codes.items():
        meanings[code].append(f"word or sentence in condition {condition}")
    for condition, code in settings.target_codes.items():
        meanings[code].append(f"target word in condition {condition}")
    return {code: "; ".join(meanings[code]) for code in sorted(meanings) if code}
