"""The report builder and its figures."""

import base64
import re
import xml.etree.ElementTree as ET

import mne
import numpy as np
import pandas as pd
import pytest

from wordlock.analysis.electrodes import adjacency, channel_groups, positions_m
from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.report.boxes import draw_boxes
from wordlock.analysis.report.builder import Report
from wordlock.analysis.report.curves import Curve, Panel, draw_curves, draw_layers
from wordlock.analysis.report.findings import Finding
from wordlock.analysis.report.scalp import ScalpRow, draw_scalp_rows
from wordlock.stimuli.tables import read_table

NASTY = '<script>alert("$x^$")</script>'


@pytest.fixture(scope="module")
def info():
    montage = mne.channels.make_standard_montage("biosemi32")
    return mne.create_info(montage.ch_names, 100, "eeg").set_montage(montage)


def test_users_text_stays_text_in_the_page_the_figures_and_the_tables(tmp_path, info):
    rng, times_ms = np.random.default_rng(0), np.arange(10) * 10.0
    report = Report(tmp_path / "results", NASTY, NASTY, NASTY, [(NASTY, NASTY)], [NASTY])
    report.findings.append(Finding("erp", NASTY, True, 0.01, 300, 500, 400, NASTY, 2.0, test=NASTY))
    section = report.section(NASTY)
    section.text(NASTY)
    section.table("../../up", NASTY, pd.DataFrame({NASTY: ["=1+1", NASTY], "p": [1e-5, np.nan]}))
    curves = [Curve.of(name, rng.normal(size=(3, 10)), times_ms > 70) for name in (NASTY, "_b")]
    section.figure("curves", NASTY, draw_curves, times_ms, [Panel(NASTY, curves)], "µV")
    rows = [ScalpRow(NASTY, rng.normal(size=(2, 32)), rng.random((2, 32)) > 0.8)]
    section.figure("maps", NASTY, draw_scalp_rows, positions_m(info), rows, ["a", "b"], "µV")
    section.figure("box", "", draw_boxes, rng.normal(size=(4, 1, 1, 2)), "a", "b", [NASTY, "c"], "")
    page = report.write().read_text(encoding="utf-8")

    assert "<script" not in page
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", page)
    images = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", page)
    assert len(images) == 3
    for image in images:
        svg = ET.fromstring(base64.b64decode(image))
        assert NASTY in "".join(svg.itertext())
        assert not [element for element in svg.iter() if element.tag.endswith("script")]
    assert [path.name for path in tmp_path.iterdir()] == ["results"]
    table = tmp_path / "results/tables/up.tsv"
    assert "\n=1+1" not in table.read_text(encoding="utf-8")
    assert read_table(table)[NASTY].tolist() == ["=1+1", NASTY]
    findings = pd.read_csv(tmp_path / "results/tables/findings.tsv", sep="\t")
    assert findings.loc[0, ["significant", "start_ms", "end_ms"]].tolist() == [True, 300, 500]


def test_outputs_of_an_earlier_analysis_go_and_peoples_own_files_stay(tmp_path):
    for names in (["old", "both"], ["both", "Both"]):
        report = Report(tmp_path, "Study")
        for name in names:
            report.save_table(name, pd.DataFrame({"a": [1]}))
        (tmp_path / "tables/mine.tsv").write_text("mine")
        report.write()
    names = {path.stem for path in (tmp_path / "tables").iterdir()}
    assert names == {"both", "both-2", "findings", "mine"}


def test_a_figure_is_drawn_again_only_when_its_data_change(tmp_path):
    calls = []

    def draw(scores):
        calls.append(1)
        return draw_layers(np.arange(3.0), scores, scores > 0.5, "r")

    for scores in (np.eye(3), np.eye(3), 2 * np.eye(3)):
        Report(tmp_path, "Study").section("Layers").figure("layers", "", draw, scores)
    assert len(calls) == 2


@pytest.mark.parametrize("montage", ["biosemi32", "easycap-M1"])
def test_default_groups_part_frontal_central_and_parietal_rows(info, montage):
    info = info.copy().set_montage(montage)
    groups = {
        group: {info.ch_names[index] for index in indices}
        for group, indices in channel_groups(info, {}).items()
    }
    assert len(groups["Overall"]) == 32
    assert groups["Frontal"] >= {"Fp1", "F7", "F3", "Fz"}
    assert groups["Central"] >= {"FC1", "Cz", "T7", "CP2"}
    assert groups["Parietal"] >= {"P7", "Pz", "P4", "Oz"}


def test_declared_groups_ignore_case_and_name_a_missing_channel(info):
    assert channel_groups(info, {"Mid": ("CZ", "fz")}) == {"Mid": [31, 30]}
    with pytest.raises(AnalysisError, match=r"channel_groups\.Mid names Qz"):
        channel_groups(info, {"Mid": ("Qz",)})


def test_neighbours_are_near_each_other(info):
    linked = adjacency(info).toarray()[info.ch_names.index("Cz")]
    assert {"FC1", "FC2", "CP1", "CP2"} <= set(np.array(info.ch_names)[linked > 0])
    assert not linked[info.ch_names.index("Oz")]
