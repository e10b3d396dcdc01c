"""`wordlock topics`: the topics of a text, and the experiment of the ReAD paper."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[
        Path, typer.Argument(help="A .txt file or a table of texts; with --sweep, Reuters' folder.")
    ],
    column: Annotated[str | None, typer.Option(help="The column that holds the texts.")] = None,
    published: Annotated[
        bool,
        typer.Option("--published", help="Weigh all dictionary items alike, as the paper does."),
    ] = False,
    capacity: Annotated[
        int, typer.Option(min=0, max=1000, help="Words that short-term memory holds.")
    ] = 7,
    decay: Annotated[
        int, typer.Option(min=0, max=10**6, help="Words in which an item loses 1; 0 is no decay.")
    ] = 0,
    sweep: Annotated[
        Path | None,
        typer.Option(
            help="Run the paper's experiment, and put its table and figure in this folder."
        ),
    ] = None,
    stories: Annotated[int, typer.Option(min=2, help="Random stories in the sweep.")] = 246,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the sweep's stories.")] = 0,
) -> None:
    """Print the ten topics of an English text, one a line."""
    if sweep:
        _sweep(file, sweep, stories, seed)
        return

    from ...stimuli.materials import read_texts
    from ...stimuli.topics.features import topics_of

    texts = read_texts(file, column)
    for text in texts:
        passage = " ".join(text.words)
        topics = topics_of(passage, published=published, capacity=capacity, decay_words=decay)
        if not topics:
            typer.echo(
                f"Text {text.id} leaves no English noun active, so it has no topics.", err=True
            )
        for topic in topics:
            print(f"{text.id}\t{topic}" if len(texts) > 1 else topic)


def _sweep(reuters_dir: Path, out_dir: Path, n_stories: int, seed: int) -> None:
    from ...stimuli.sampling import draw_sample
    from ...stimuli.tables import write_table
    from ...stimuli.topics.experiment import draw_sweep, run_sweep
    from ...stimuli.topics.reuters import read_reuters

    stories = draw_sample(read_reuters(reuters_dir), n_stories, seed)
    out_dir.mkdir(parents=True, exist_ok=True)
    result = run_sweep(stories)
    write_table(result.table(), out_dir / "sweep.tsv")
    draw_sweep(result, out_dir / "sweep.png")
    print(*result.summary(), f"sweep.tsv and sweep.png are in {out_dir}.", sep="\n")
