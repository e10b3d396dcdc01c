"""`wordlock words`: the words of a file, with their ids and features."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[Path, typer.Argument(help="Texts: .txt, .csv, .tsv, .xlsx, JSON or a folder.")],
    column: Annotated[
        str, typer.Option(help="The column with the texts; 'start+*noun*+end' joins several.")
    ] = "",
    features: Annotated[
        str | None,
        typer.Option(
            help="Comma-separated: length, frequency, surprisal, vector, fact_dependency, "
            "fact_entity, fact_pos, fact_tfidf, fact_topic, topic_activation, answer_span, item, "
            "condition, target, or a column of the file. By default length and frequency, and with "
            "--model its surprisal or, if it has none, its vector.",
        ),
    ] = None,
    model: Annotated[
        str,
        typer.Option(
            help="A Hugging Face model (gpt2 by default; NAME@8 picks a layer) or a file of "
            "GloVe or word2vec vectors."
        ),
    ] = "",
    start_token: Annotated[
        bool, typer.Option(help="Without it, a text's first word has no surprisal.")
    ] = True,
    language: Annotated[str, typer.Option(help="The texts' language, such as de or zh.")] = "en",
    separator: Annotated[str, typer.Option(help="A sign between words, in place of spaces.")] = "",
    corpus: Annotated[str, typer.Option(help="A file of many texts, for fact_tfidf.")] = "",
) -> None:
    """Print a file's words, with their ids and features, as TSV."""
    from ...stimuli.listing import list_words
    from ..shell import print_table

    names = None if features is None else features.split(",")
    table = list_words(file, names, column, model, start_token, language, separator, corpus)
    print_table(table)
