"""Numbers and lists as a sentence needs them."""

from collections.abc import Iterable, Sequence

from numpy.typing import NDArray

MAX_LISTED = 20


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    if len(texts) > MAX_LISTED:
        texts[MAX_LISTED - 1 :] = [f"{len(texts) - MAX_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def span_text(span_ms: Sequence[float] | NDArray) -> str:
    return f"{span_ms[0]:.0f} to {span_ms[1]:.0f} ms".replace("-", "−")
