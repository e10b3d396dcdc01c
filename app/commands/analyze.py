"""`wordlock analyze`: from recordings to a report."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import StudyError

if TYPE_CHECKING:
    from ...analysis.studies.job import Job
    from ..study.settings import StudySettings

FOREIGN = "Other people's data only: "


def command(
    path: Annotated[
        Path,
        typer.Argument(
            help="A study, a BIDS folder, MNE epochs, one recording, or a folder of ZuCo results "
            "or of EyeLink ASC files beside their EEG."
        ),
    ],
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{FOREIGN}the column with the words.")
    ] = None,
    jobs: Annotated[
        int, typer.Option(min=1, max=256, help="How many visits to work on at once.")
    ] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to send them to.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Another folder for the results.")
    ] = None,
    settings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"{FOREIGN}a file with tables of study.toml."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help=f"{FOREIGN}the words' language, such as nl.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{FOREIGN}a language model; may be repeated."),
    ] = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="The task of a BIDS folder with several.")
    ] = None,
) -> None:
    """Analyse a study, a BIDS folder or MNE epochs, and write a report."""
    options = {"settings": settings, "language": language, "models": model, "task": task}
    typer.echo(analyze_path(path, column, jobs, scheduler, out=out, **options))


def analyze_path(
    path: Path | str,
    column: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    *,
    out: Path | None = None,
    settings: Path | None = None,
    language: str | None = None,
    models: list[str] | None = None,
    task: str | None = None,
) -> Path:
    """Returns the path of the report."""
    from ...analysis.cleaning.review import offer_review
    from ..study.folder import is_study, open_study

    if not Path(path).exists():
        raise StudyError(f"There is no {path}. Name a study, a BIDS folder or MNE epochs files.")
    path, out = Path(path).resolve(), out and out.resolve()
    if not is_study(path):
        from ...analysis.studies.foreign.study import analyze_foreign, is_bids
        from ...analysis.studies.natural.foreign import analyze_natural_files, natural_files

        gaze_files = [] if is_bids(path) else natural_files(path)
        results_dir = out or _foreign_results_dir(path)
        chosen = _foreign_settings(path, settings, language, models, gaze_files)
        root = settings.resolve().parent if settings else Path.cwd()
        job = _job(root, results_dir, results_dir, chosen, jobs, scheduler)
        if gaze_files:
            report = analyze_natural_files(job, gaze_files)
        else:
            report = analyze_foreign(job, path, column, task)
        offer_review(results_dir)
        return report
    given = {"column": column, "settings": settings, "language": language, "model": models}
    if used := [name for name, value in (given | {"task": task}).items() if value]:
        raise StudyError(f"--{used[0]} is for other people's data. A study has its study.toml.")
    study = open_study(path)
    job = _job(study.root, out or study.results_dir, study.root, study.settings, jobs, scheduler)
    offer_review(study.root)
    if job.paradigm == "names":
        from ...analysis.studies.names.analysis import analyze_names

        return analyze_names(job)
    from ...analysis.studies.natural.study import analyze_natural, shows_sentences
    from ...analysis.studies.reading.study import analyze_reading

    return analyze_natural(job) if shows_sentences(job) else analyze_reading(job)


def _job(
    root: Path,
    results_dir: Path,
    review_dir: Path,
    settings: "StudySettings",
    jobs: int,
    scheduler: str | None,
) -> "Job":
    from ...analysis.cleaning.review import read_review
    from ...analysis.studies.job import Job
    from ...analysis.studies.runner import Runner

    names = "title", "paradigm", "seed", "materials", "models", "cleaning", "analysis", "networks"
    return Job(
        root,
        results_dir,
        review=read_review(review_dir / "review.toml"),
        runner=Runner(jobs, scheduler),
        **{name: getattr(settings, name) for name in names},
    )


def _foreign_settings(
    path: Path,
    file: Path | None,
    language: str | None,
    models: list[str] | None,
    gaze_files: list[Path],
) -> "StudySettings":
    from ..study.settings_file import parse_settings, read_toml

    values: dict[str, Any] = {"title": path.name} | (read_toml(file) if file else {})
    if gaze_files:
        values = _with_natural_defaults(values, gaze_files[0].suffix.lower() == ".mat")
    parse_settings(values, file or path)
    if language:
        values.setdefault("materials", {})["language"] = language.lower()
    if models:
        values.setdefault("models", {})["vectors"] = models
    return parse_settings(values, file or Path("--language"))


def _with_natural_defaults(values: dict[str, Any], is_zuco: bool) -> dict[str, Any]:
    """Those of the natural template. ZuCo's EEG was filtered and cleaned by its authors."""
    from ..study.templates import merged, template_values

    defaults = {name: template_values("natural")[name] for name in ("cleaning", "analysis")}
    if is_zuco:
        defaults["cleaning"] |= {"high_pass_hz": 0, "repair_channels": False, "remove_eyes": False}
    return merged(defaults, values)


def _foreign_results_dir(path: Path) -> Path:
    """Beside the data or, where that cannot be written to, in the current folder."""
    from ...analysis.studies.foreign.study import is_bids

    name = f"{path.name.partition('.')[0]}-results"
    if not os.access(path if path.is_dir() else path.parent, os.W_OK):
        return Path.cwd() / name
    if path.is_file():
        return path.with_name(name)
    return path / "derivatives" / "wordlock" if is_bids(path) else path / "results"
