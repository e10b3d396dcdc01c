"""Timed notes. While the keyboard is the participant's, they are written with the mouse."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLineEdit, QPushButton, QWidget

from ..live.messages import Log
from .controls import Panel, Send, button, column, label, row

PRESETS = ("Moved", "Talked", "Sleepy", "Noise in the room", "Fixed an electrode")
_KEY_ROWS = ("1234567890-", "qwertyuiop", "asdfghjkl:", "zxcvbnm,.?")
_MAX_LENGTH = 500


class NoteBar(Panel):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send
        self.presets = {text: button(text, partial(self._add, text)) for text in PRESETS}
        self.draft = QLineEdit()
        self.draft.setMaxLength(_MAX_LENGTH)
        self.draft.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.draft.returnPressed.connect(self._add_draft)
        self.write = button("Keys", lambda: self.keyboard.setVisible(self.write.isChecked()))
        self.write.setCheckable(True)
        self.add = button("Add", self._add_draft)
        self.latest = label(style="muted", elastic=True)
        self.keys = {key: self._key(key, key) for keys in _KEY_ROWS for key in keys}
        self.keys |= {" ": self._key("space", " "), "\b": button("delete", self.draft.backspace)}
        rows = [row(None, *map(self.keys.get, keys), None, spacing=3) for keys in _KEY_ROWS]
        rows[0].insertWidget(rows[0].count() - 1, self.keys["\b"])
        rows[-1].insertWidget(rows[-1].count() - 1, self.keys[" "])
        self.keyboard = QWidget()
        self.keyboard.setLayout(column(*rows, spacing=3))
        self.keyboard.hide()
        line = row(label("Note", "heading"), *self.presets.values(), self.draft, self.write)
        line.setStretchFactor(self.draft, 1)
        line.addLayout(row(self.add, self.latest), 1)
        # The keys open above the line, so that its buttons stay where they are.
        self.setLayout(column(self.keyboard, line, margin=5))
        self.accept_keyboard(False)

    def accept_keyboard(self, accept: bool) -> None:
        self.draft.setFocusPolicy(Qt.FocusPolicy.ClickFocus if accept else Qt.FocusPolicy.NoFocus)
        self.draft.setPlaceholderText("Type a note" if accept else "Do not type: use Keys")
        self.draft.setEnabled(accept)

    def show_notes(self, notes: tuple[str, ...]) -> None:
        self.latest.setText(f"Note {len(notes)} saved: {notes[-1]}" if notes else "")

    def _key(self, caption: str, character: str) -> QPushButton:
        key = button(caption, lambda: self.draft.insert(character))
        key.setMinimumWidth(40)
        return key

    def _add(self, text: str) -> None:
        self._send(Log("note", {"text": text}))

    def _add_draft(self) -> None:
        if text := self.draft.text().strip():
            self._add(text)
        self.draft.clear()
        self.write.setChecked(False)
        self.keyboard.hide()
