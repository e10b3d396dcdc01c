"""What the commands print where Windows differs."""

import os
import sys

from wordlock.app.errors import describe_error


def test_any_script_reaches_a_pipe_in_a_western_code_page(wordlock):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    refusal = wordlock("record", "none", "--out", "ρ 实验.txt", fails=True, env=environment)
    assert "ρ 实验.txt" in refusal.stderr


def test_a_file_that_excel_holds_open_gets_advice(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    message = describe_error(PermissionError(13, "Access is denied", "findings.tsv"))
    assert message.startswith("findings.tsv: Access is denied. If another program has it open")
