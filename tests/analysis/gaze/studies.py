"""A small natural-reading study that needs no language model, and its commands."""

import io
import tomllib

import numpy as np
import pandas as pd
import tomlkit
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.app.study.templates import create_study, merged
from wordlock.stimuli.materials import load_materials
from wordlock.stimuli.splitting import bare

QUICK = tomllib.loads("""
models = { surprisal = "", vectors = ["words.vec"], answerer = "" }
cleaning = { remove_eyes = false }
networks = { train = false }
[analysis]
n_permutations = 200
searchlight = false
predictors = []
""")


def write_vectors(folder, words):
    rng = np.random.default_rng(0)
    names = sorted({bare(word).lower() for word in words})
    lines = [" ".join([name, *map(str, rng.normal(size=6).round(3))]) for name in names]
    (folder / "words.vec").write_text("\n".join(lines) + "\n")


def natural_study(root, n_texts=16, **changes):
    quick = {
        "amplifier": {"source": "emulator://beats?channels=8&packet=10"},
        "materials": {"only": [f"work{n}" for n in range(1, n_texts + 1)]},
        "natural": {"examples": 1, "target_ms": 600, "fixation_ms": 600},
    }
    study = create_study(root, "natural", merged(merged(QUICK, quick), changes))
    materials = load_materials(study.materials_dir, study.settings.materials)
    write_vectors(study.materials_dir, materials.words()["word"])
    return study


def settings_file(folder, words, **changes):
    """For other people's data."""
    (folder / "materials").mkdir(parents=True)
    write_vectors(folder / "materials", words)
    (folder / "settings.toml").write_text(tomlkit.dumps(merged(QUICK, changes)))
    return folder / "settings.toml"


def command(*arguments):
    result = CliRunner().invoke(build_cli(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def gaze(*arguments):
    return pd.read_csv(io.StringIO(command("gaze", *arguments).stdout), sep="\t")


def table(report, name):
    return pd.read_csv(report.parent / "tables" / f"{name}.tsv", sep="\t")
