import re
import subprocess
import sys
from pathlib import Path

import mne

import wordlock.analysis

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")


def test_the_examples_run_and_their_assertions_hold():
    names = {}
    with mne.use_log_level("ERROR"):
        exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), names)
    assert names["items"].p.min() < 0.05
    assert names["table"]["effect"].tolist() == ["half", "time", "half × time"]


def test_every_export_exists_and_is_in_the_manual():
    for name in wordlock.analysis.__all__:
        assert callable(getattr(wordlock.analysis, name))
        assert name in PAGE


def test_importing_the_package_loads_no_arithmetic():
    code = "import sys, wordlock.analysis.errors; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
