"""Controls that need nothing but the mouse.

Menus, drop-down lists and dialogs all grab the keyboard, which belongs to the participant, so the
console has none.
"""

from collections.abc import Callable, Mapping
from typing import Any

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QFont, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

_WHEEL_NOTCH = 120
_MIN_PAIR_WIDTH = 500

Send = Callable[[object], None]
"""Sends a message to acquisition."""

Item = QWidget | QBoxLayout | None
"""Something to lay out; None is a stretch."""


def button(text: str, action: Callable[[], object], style: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName(style)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda: action())
    return widget


def label(text: str = "", style: str = "", elastic: bool = False) -> QLabel:
    """Plain text, whatever it holds. An `elastic` one is shortened rather than widen the window."""
    widget = _ElidedLabel(text) if elastic else QLabel(text)
    widget.setObjectName(style)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    if elastic:
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


class _ElidedLabel(QLabel):
    def setText(self, a0: str | None) -> None:
        super().setText(" ".join((a0 or "").split()))

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        # A heading's end matters too: it names the participant, or the fault.
        modes = Qt.TextElideMode
        mode = modes.ElideMiddle if self.objectName() == "heading" else modes.ElideRight
        text = self.fontMetrics().elidedText(self.text(), mode, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def banner(style: str) -> QLabel:
    """A message across the window, hidden at first."""
    widget = label(style=style)
    widget.setWordWrap(True)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    widget.hide()
    return widget


def font(pixels: int) -> QFont:
    chosen = QFont()
    chosen.setPixelSize(pixels)
    return chosen


def restyle(widget: QWidget, style: str) -> None:
    """Give it another of the style sheet's names."""
    if widget.objectName() != style:
        widget.setObjectName(style)
        painter = widget.style()
        assert painter
        painter.unpolish(widget)
        painter.polish(widget)


def row(*items: Item, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _fill(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margin)


def _fill(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            size, is_row = item.sizePolicy(), isinstance(layout, QHBoxLayout)
            policy = size.horizontalPolicy() if is_row else size.verticalPolicy()
            layout.addWidget(item, int(policy == QSizePolicy.Policy.Ignored))
        else:
            layout.addLayout(item)
    return layout


class Panel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)


class Pair(QWidget):
    """Two parts, side by side where there is width to spare, and else one above the other."""

    def __init__(self, first: QWidget, second: QWidget, stretch: tuple[int, int]) -> None:
        super().__init__()
        self._stretch = stretch
        self._layout = column(first, second, spacing=4)
        self.setLayout(self._layout)

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        is_wide = self.width() > max(self.height(), _MIN_PAIR_WIDTH)
        directions = QBoxLayout.Direction
        self._layout.setDirection(directions.LeftToRight if is_wide else directions.TopToBottom)
        for index, stretch in enumerate((2, 1) if is_wide else self._stretch):
            self._layout.setStretch(index, stretch)


class Stepper(QWidget):
    """A captioned choice, stepped through with two arrows or the wheel."""

    changed = pyqtSignal()

    def __init__(self, caption: str, choices: Mapping[str, Any], value: Any = None) -> None:
        super().__init__()
        self.back = button("‹", lambda: self.step(-1), "step")
        self.forward = button("›", lambda: self.step(1), "step")
        self._text = label()
        self._text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._caption = caption
        self._choices: list[tuple[str, Any]] = []
        self._index = self._wheel_turn = 0
        for arrow in (self.back, self.forward):
            arrow.setFixedWidth(20)
            arrow.setAutoRepeat(True)
        arrows = row(self.back, self._text, self.forward, spacing=2)
        if caption:
            heading = label(caption, "muted")
            heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
            heading.setStyleSheet("font-size: 10px")
            arrows = column(heading, arrows, spacing=0)
        self.setLayout(arrows)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.set_choices(choices, value)

    @property
    def value(self) -> Any:
        return self._choices[self._index][1]

    def set_choices(self, choices: Mapping[str, Any], value: Any = None) -> None:
        """Offer these instead, starting at `value` or else the first, without a signal."""
        self._choices = list(choices.items())
        values = list(choices.values())
        self._index = values.index(value) if value in values else 0
        self._text.setFont(font(12))
        widest = max(map(self._text.fontMetrics().horizontalAdvance, choices))
        self._text.setFixedWidth(min(widest, 150) + 8)
        self._show()

    def select(self, value: Any) -> None:
        self.step([choice for _, choice in self._choices].index(value) - self._index)

    def step(self, by: int) -> None:
        index = min(max(self._index + by, 0), len(self._choices) - 1)
        if index != self._index:
            self._index = index
            self._show()
            self.changed.emit()

    def wheelEvent(self, a0: QWheelEvent | None) -> None:
        assert a0
        self._wheel_turn += a0.angleDelta().y()
        notches = int(self._wheel_turn / _WHEEL_NOTCH)
        self._wheel_turn -= notches * _WHEEL_NOTCH
        self.step(-notches)
        a0.accept()

    def _show(self) -> None:
        self._text.setText(self._choices[self._index][0])
        self.back.setEnabled(self._index > 0)
        self.forward.setEnabled(self._index < len(self._choices) - 1)
