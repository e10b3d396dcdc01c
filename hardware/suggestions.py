"""What to say to someone who has typed a name that does not exist."""

from collections.abc import Collection
from difflib import get_close_matches

MAX_CHOICES = 40


def suggest(typed: str, known: Collection[str]) -> str:
    """A sentence that offers what was probably meant, in any letter case, or else the choices."""
    spellings = {name.casefold(): name for name in known}
    if close := get_close_matches(typed.casefold(), spellings, n=1):
        return f"Closest: '{spellings[close[0]]}'."
    more = ", …" * (len(known) > MAX_CHOICES)
    return f"Choose from {', '.join(list(known)[:MAX_CHOICES])}{more}."
