"""wordlock new"""

from pathlib import Path
from typing import Annotated, Any

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    template: Annotated[
        str,
        typer.Option(
            help="reading (texts, word by word), n400 (sentences with target words), "
            "names (people and places), or natural (whole sentences, with an eye tracker)."
        ),
    ] = "reading",
    language: Annotated[
        str, typer.Option(help="The language of your texts, as a short code such as en or de.")
    ] = "en",
) -> None:
    """Make a study that runs as it is, on an emulated amplifier."""
    from ..shell import quoted
    from ..study.templates import create_study

    changes: dict[str, Any] = {
        "title": folder.absolute().name,
        "materials": {"language": language.lower()},
    }
    if language.lower() == "de":
        # To a German reader J stands for Ja and F for Falsch, the reverse of the default keys.
        changes["responses"] = {"yes_key": "j", "no_key": "f"}
    create_study(folder, template, changes)
    print(
        f"Made the study {folder}.\n"
        f"  1. Put your own materials in {folder / 'materials'}, in place of the samples.\n"
        f"  2. Choose the amplifier and the timing in {folder / 'study.toml'}.\n"
        f"  3. Check it all:  wordlock check {quoted(folder)}\n"
        f"  4. Try it out:    wordlock run {quoted(folder)} --participant test1 --pilot"
    )
