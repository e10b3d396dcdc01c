"""Drives `wordlock run` from outside, as a second console would see it."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

from wordlock.app.live.launch import next_state, running_ticket, state_now
from wordlock.app.live.link import Link
from wordlock.app.study.templates import create_study

from ..waiting import PATIENCE_S, wait_until

TEXTS = "id,text\nfirst,Seven wombats quietly juggled marmalade.\nsecond,I fixed my bicycle\n"


def small_study(root, source="emulator://beats?channels=8&packet=10", **reading):
    """Two short texts, and no language model."""
    changes = {
        "amplifier": {"source": source},
        "models": {"surprisal": "", "vectors": ["none.vec"]},
        "materials": {"questions": "", "practice": ""},
        "wording": {"reading_instructions": "", "rest": ""},
        "reading": {"fixation_ms": 300, "after_text_ms": 200, "order": "as_listed"} | reading,
    }
    study = create_study(root, "reading", changes)
    for path in study.materials_dir.iterdir():
        path.unlink()
    (study.materials_dir / "texts.csv").write_text(TEXTS)
    return study


def press(key):
    subprocess.run(["xdotool", "key", key], check=True)


class Run:
    def __init__(self, study, output_path, *options):
        self._output_path = output_path
        command = [sys.executable, "-m", "wordlock.app", "run", study.root, "--participant", "01"]
        with output_path.open("w") as output:
            self.process = psutil.Popen(
                [*command, *options], stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self.children = set()
        self._study = study

    def attach(self):
        def ticket():
            assert self.process.poll() is None, self.output
            with suppress(ConnectionError):
                return (found := running_ticket(self._study.root)) and self._if_ours(found)

        self.ticket = wait_until(ticket)

    def _if_ours(self, ticket):
        self.link = Link.connect(ticket)
        self.state = state_now(self.link)
        if self.state.supervised:
            return ticket
        self.link.close()
        return None

    @property
    def output(self):
        return self._output_path.read_text()

    def until(self, condition):
        def holds():
            self.state = next_state(self.link, 0) or self.state
            assert condition(self.state) or self.state.phase != "ended", self.output
            return condition(self.state)

        wait_until(holds)
        self._note_children()
        return self.state

    def child(self, function):
        def found():
            self._note_children()
            for child in self.children:
                with suppress(psutil.Error):
                    if "".join(child.cmdline()).endswith(function):
                        return child
            return None

        return wait_until(found)

    def finish(self):
        """The exit status, once no process of the run is left."""
        self._note_children()
        status = self.process.wait(PATIENCE_S)
        assert "Traceback" not in self.output, self.output
        assert not [child for child in self.children if child.is_running()]
        return status

    def _note_children(self):
        with suppress(psutil.NoSuchProcess):
            self.children.update(self.process.children(recursive=True))

    def kill_all(self):
        self._note_children()
        for process in (self.process, *self.children):
            with suppress(psutil.NoSuchProcess):
                process.kill()


@contextmanager
def running(study, *options):
    run = Run(study, study.root.parent / f"output-{time.monotonic_ns()}.txt", *options)
    try:
        run.attach()
        yield run
    finally:
        run.kill_all()
