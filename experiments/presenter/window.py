"""The PsychoPy window: shows images, stamps flips and collects key presses.

PsychoPy is imported when a window opens, since it is slow to import and needs a display.
"""

from collections import deque
from typing import Any

from PIL import Image

from ...hardware.lsl import now_s
from ..errors import ExperimentError
from ..settings import DisplaySettings
from .inputs import Press
from .typesetting import Typesetter

WINDOWED_SIZE_PX = (960, 540)


class Window:
    def __init__(self, display: DisplaySettings, right_to_left: bool = False) -> None:
        # Colours and the font are tried first, so that an error is not hidden by a full screen.
        background = Typesetter(display, WINDOWED_SIZE_PX).background
        self._window = _open(display, background)
        self.size_px = (int(self._window.size[0]), int(self._window.size[1]))
        self.typesetter = Typesetter(display, self.size_px, right_to_left)
        self.presses: deque[Press] = deque()
        self._listen()
        self._image: Image.Image | None = None
        self._centre = self._sprite(Image.new("RGB", (2, 2)), "")
        self._banners: dict[str, Any] = {"": None}
        side_px = round(display.photodiode_size_cm * self.typesetter.px_per_cm)
        self._patches = {
            lit: self._sprite(Image.new("RGB", (side_px, side_px), colour), display.photodiode)
            for lit, colour in ((False, "black"), (True, "white"))
            if display.photodiode != "none"
        }

    def draw(self, image: Image.Image | None, banner: str = "", lit: bool = False) -> None:
        """Gets the next flip ready, unseen. `lit` turns the photodiode's patch white."""
        from pyglet import gl

        self._window.clearBuffer()
        if image is not None:
            if image is not self._image:
                # One texture serves every screen, so memory does not grow with the words.
                self._centre.image = self._image = image
                self._centre.size = self._share_of_screen(image)
            self._centre.draw()
        if banner not in self._banners:
            self._banners[banner] = self._sprite(self.typesetter.banner(banner), "top")
        for sprite in (self._banners[banner], self._patches.get(lit)):
            if sprite is not None:
                sprite.draw()
        gl.glFinish()

    def flip(self) -> float:
        """Shows what was drawn, and returns when that happened on the LSL clock."""
        flipped_s: list[float] = []
        self._window.callOnFlip(lambda: flipped_s.append(now_s()))
        self._window.flip(clearBuffer=False)
        return flipped_s[0]

    def poll(self) -> None:
        """Moves waiting key presses to `presses`."""
        self._window.winHandle.dispatch_events()

    def close(self) -> None:
        self._window.close()

    def _share_of_screen(self, image: Image.Image) -> tuple[float, float]:
        return 2 * image.width / self.size_px[0], 2 * image.height / self.size_px[1]

    def _sprite(self, image: Image.Image, edges: str) -> Any:
        from psychopy.visual import ImageStim

        width, height = self._share_of_screen(image)
        x = (("right" in edges) - ("left" in edges)) * (1 - width / 2)
        y = (("top" in edges) - ("bottom" in edges)) * (1 - height / 2)
        return ImageStim(self._window, image, units="norm", pos=(x, y), size=(width, height))

    def _listen(self) -> None:
        """PsychoPy's own key lists give no typed text, so the events are taken from pyglet."""
        from pyglet.window import key

        def add(kind: Any, value: str) -> bool:
            self.presses.append(Press(kind, value, now_s()))
            return True

        def on_key_press(symbol: int, modifiers: int) -> bool:
            name = chr(symbol) if 32 < symbol < 127 else key.symbol_string(symbol).lower()
            return add("key", name.removeprefix("num_").replace("return", "enter"))

        self._window.winHandle.push_handlers(
            on_key_press=on_key_press,
            on_text=lambda text: add("text", text),
            on_text_motion=lambda motion: motion != key.MOTION_BACKSPACE or add("text", "\b"),
            on_close=lambda: add("close", ""),
        )


def _open(display: DisplaySettings, background: tuple[int, ...]) -> Any:
    try:
        import pyglet
        from psychopy import logging

        logging.console.setLevel(logging.ERROR)
        from psychopy import visual

        monitors = pyglet.canvas.get_display().get_screens()
    except Exception as error:
        # Each platform's graphics libraries fail with exceptions of their own.
        raise ExperimentError(
            f"No window can be opened ({error}). Run this on a desktop with working graphics."
        ) from error
    if display.screen >= len(monitors):
        raise ExperimentError(
            f"study.toml asks for screen {display.screen}, but this computer's last is screen "
            f"{len(monitors) - 1}. Connect the monitor or change screen under [display]."
        )
    monitor = monitors[display.screen]
    return visual.Window(
        (monitor.width, monitor.height) if display.fullscreen else WINDOWED_SIZE_PX,
        screen=display.screen,
        fullscr=display.fullscreen,
        allowGUI=not display.fullscreen,
        color=background,
        colorSpace="rgb255",
        winType="pyglet",
        title="Wordlock participant",
        checkTiming=False,
        autoLog=False,
    )
