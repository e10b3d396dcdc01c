"""The words that ReAD attends to, in a text and in the dictionary alike."""

import re
import unicodedata

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")

# Libraries' lists drop nouns too (scikit-learn's has "interest", "fire" and "bill").
_FUNCTION_WORDS = """
about above across after again against ago all almost along already also although always am among
an and another any anybody anyone anything anywhere are around as at away be because been before
behind being below beneath beside besides between beyond both but by can cannot could despite did
do does doing done down during each eg either else enough especially etc even ever every everybody
everyone everything everywhere except few for from further had has have having he hence her here
hers herself him himself his how however ie if in indeed inside instead into is it its itself just
least less many may me might more most mr mrs ms much must my myself near neither never no nobody
none nor not nothing now nowhere of off often on once one ones only onto or other others otherwise
ought our ours ourselves out outside over own per perhaps quite rather same several shall she
should since so some somebody someone something sometimes somewhere soon still such than that the
their theirs them themselves then there therefore these they this those though through throughout
thus till to together too toward towards under unless until up upon us usually versus very via vs
was we well were what whatever when whenever where whereas wherever whether which while who whoever
whom whose why will with within without would yes yet you your yours yourself yourselves
two three four five six seven eight nine ten anti co ex non pre re
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def content_words(text: str) -> list[str]:
    """Lower-case words in order, less stop words, numbers, contractions and single letters."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    words = (word.removesuffix("'s") for word in _WORD.findall(plain))
    return [word for word in words if len(word) > 1 and word not in STOP_WORDS and "'" not in word]
