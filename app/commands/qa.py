"""`wordlock qa`: answer questions on a text, and train and score the model that does it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ...stimuli.errors import StimulusError

command = typer.Typer(
    help="Answer questions on a text with ESSM; train and score it.", no_args_is_help=True
)

SquadFile = Annotated[Path, typer.Argument(help="Questions in SQuAD 1.1 or 2.0 format.")]
Model = Annotated[
    str | None,
    typer.Option(
        help="A folder made by `qa train`, or a Hugging Face answerer. "
        "[default: deepset/roberta-base-squad2]"
    ),
]


@command.command()
def answer(
    file: Annotated[Path, typer.Argument(help="A .txt file, or a table of texts.")],
    questions: Annotated[list[str], typer.Argument(help="One or more questions, each in quotes.")],
    column: Annotated[str | None, typer.Option(help="The column that holds the texts.")] = None,
    model: Model = None,
) -> None:
    """Print the words of the text that answer each question, or "(no answer)"."""
    from ...stimuli.materials import read_texts

    texts = read_texts(file, column)
    if not all(question.strip() for question in questions):
        raise StimulusError("A question is empty. Put each question in quotes after the file.")

    from ...stimuli.qa.answering import find_spans
    from ...stimuli.qa.checkpoints import load_answerer
    from ...stimuli.qa.recipe import DEFAULT_ANSWERER
    from ...stimuli.qa.squad import Example

    passages = {text.id: " ".join(text.words) for text in texts}
    asked = [Example(each, passages[id], id=id) for id in passages for each in questions]
    spans = find_spans(load_answerer(model or DEFAULT_ANSWERER), asked)
    for example, span in zip(asked, spans, strict=True):
        found = span.text(example.passage) if span.is_answer else "(no answer)"
        print(f"{example.id}\t{found}" if len(texts) > 1 else found)


@command.command()
def evaluate(
    file: SquadFile,
    predictions: Annotated[
        Path | None, typer.Option(help="Score this JSON of answers by id, and run no model.")
    ] = None,
    model: Model = None,
    sample: Annotated[
        int | None, typer.Option(min=1, help="Use this many random questions.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the sample.")] = 0,
    save: Annotated[Path | None, typer.Option(help="Write the answers to this new file.")] = None,
) -> None:
    """Print exact match and F1 in per cent, with 95% intervals, as JSON."""
    from ...stimuli.atomic import write_atomically
    from ...stimuli.qa.scoring import score
    from ...stimuli.qa.squad import read_predictions, read_squad
    from ...stimuli.sampling import draw_sample

    if predictions and model:
        raise StimulusError("Give --predictions or --model, not both.")
    if save and save.exists():
        raise StimulusError(f"{save} exists already. Give --save a new name.")
    examples = read_squad(file)
    may_abstain = any(not example.answers for example in examples)
    if sample:
        examples = draw_sample(examples, sample, seed)
    if predictions:
        answers = read_predictions(predictions)
    else:
        from ...stimuli.qa.answering import predict
        from ...stimuli.qa.checkpoints import load_answerer
        from ...stimuli.qa.recipe import DEFAULT_ANSWERER

        answerer = load_answerer(model or DEFAULT_ANSWERER)
        if seen := answerer.trained_on & {example.article for example in examples}:
            message = f"The model was trained on {len(seen)} of these articles, such as {min(seen)}"
            typer.echo(f"{message}, so the scores do not show how it does on new text.", err=True)
        answers = predict(answerer, examples, may_abstain)
    if save:
        write_atomically(save, json.dumps(answers, indent=1).encode())
    print(json.dumps(score(examples, answers), indent=2))


@command.command()
def train(
    file: SquadFile,
    out: Annotated[Path, typer.Option(help="A new folder, or that of a run to resume.")],
    backbone: Annotated[
        str | None, typer.Option(help="The encoder. [default: google-bert/bert-base-uncased]")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="[default: 2]")] = None,
    batch_size: Annotated[int | None, typer.Option(help="[default: 16]")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="[default: 5e-5]")] = None,
    window_tokens: Annotated[int | None, typer.Option(help="[default: 384]")] = None,
    crop_tokens: Annotated[
        int | None,
        typer.Option(help="Train on only this many tokens of each window, which is quicker."),
    ] = None,
    mask_share: Annotated[
        float | None, typer.Option(help="0 turns span masks off. [default: 0.15]")
    ] = None,
    convolution_blocks: Annotated[
        int | None, typer.Option(help="0 turns the convolution off. [default: 2]")
    ] = None,
    convolution_channels: Annotated[int | None, typer.Option(help="[default: 128]")] = None,
    backbone_dropout: Annotated[bool, typer.Option(help="Off is quicker on a CPU.")] = True,
    seed: Annotated[int | None, typer.Option(help="[default: 0]")] = None,
) -> None:
    """Train ESSM, on a GPU if there is one. The same command resumes an interrupted run."""
    options = dict(locals())

    from pydantic import ValidationError

    from ...stimuli.qa.recipe import Recipe
    from ...stimuli.qa.squad import read_squad

    try:
        recipe = Recipe(**{n: options[n] for n in Recipe.model_fields if options[n] is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise StimulusError(f"--{fault['loc'][0]}: {fault['msg']}.".replace("_", "-")) from None
    examples = read_squad(file)

    from ...stimuli.qa.training import train

    train(examples, recipe, out)
    print(f"The trained model is in {out}. Use it with `wordlock qa answer --model`.")
