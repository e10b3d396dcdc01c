"""spaCy's tokens as the unit of analysis, as the Factuality paper has them."""

from pathlib import Path

import pandas as pd

from ..errors import StimulusError
from ..materials import WORD_ID
from ..settings import MaterialsSettings, ModelSettings
from .columns import Sources
from .facts import TAGGED_FACTS, tag_tokens
from .tagger import load_tagger, load_tokenizer
from .tfidf import tfidf_facts


def token_table(
    words: pd.DataFrame,
    materials_dir: Path,
    materials_settings: MaterialsSettings,
    model_settings: ModelSettings,
) -> pd.DataFrame:
    """The word table with a row for each token, and the columns `token` and `token_start`.

    Tokens of one displayed word share its id, and so its epoch. Fact columns are the token's own,
    except where the word's value in `words` overrules them: that is a person's correction.
    `word_vectors` takes this table and gives a vector for each token.
    """
    language = materials_settings.language
    try:
        tagger = load_tagger(language, model_settings.tagger)
    except StimulusError:
        tagger = load_tokenizer(language)
    tokens = tag_tokens(words, tagger)
    own = [name for name in TAGGED_FACTS if name in tokens]
    table = words.merge(tokens, on=WORD_ID, suffixes=("", "_of_token"))
    is_word = table["token"].map(lambda token: any(map(str.isalnum, token))).astype(bool)
    for name in [name for name in words if name.startswith("fact_")]:
        of_word = table[name].astype(bool)
        of_token = table.pop(f"{name}_of_token") if name in own else of_word & is_word
        if name == "fact_tfidf":
            corpus = Sources(language, model_settings, materials_dir).corpus()
            arguments = language, model_settings.tfidf_share, corpus
            of_token = pd.Series(tfidf_facts(table["token"], table["text_id"], *arguments))
            by_rule = words[WORD_ID].assign(
                rule=tfidf_facts(words["word"], words["text_id"], *arguments)
            )
            unedited = table[WORD_ID].merge(by_rule.drop_duplicates(WORD_ID), how="left")["rule"]
        else:
            unedited = of_token.groupby([table[key] for key in WORD_ID]).transform("any")
        table[name] = of_token.where(unedited == of_word, of_word & is_word)
    return table
