"""What the participant sees, reads and presses, and how the paradigms are timed."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

NAMED_KEYS = (
    *("space", "enter", "escape", "tab", "left", "right", "up", "down", "pageup", "pagedown"),
    *("lshift", "rshift", "lctrl", "rctrl", *(f"f{number}" for number in range(1, 13))),
)


def _known_key(name: str) -> str:
    key = name.strip().lower()
    key = {"return": "enter", "esc": "escape"}.get(key, key)
    if key in NAMED_KEYS or (len(key) == 1 and key.isascii()):
        return key
    raise ValueError(f"'{name}' is not a key; use a-z, 0-9 or one of {', '.join(NAMED_KEYS)}")


Key = Annotated[str, AfterValidator(_known_key)]
Milliseconds = Annotated[float, Field(ge=0, le=600_000)]
VisibleMilliseconds = Annotated[float, Field(ge=10, le=600_000)]


class DisplaySettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The participant's screen."""

    screen: int = Field(default=0, ge=0, le=15)
    """Which monitor the participant looks at: 0 is the first and 1 the second."""
    fullscreen: bool = True
    """Fill that monitor; false opens a window, which suits trying a study out."""
    screen_width_cm: float = Field(default=53.0, ge=10, le=1000)
    """The width of the monitor's picture, from which sizes in degrees are worked out."""
    distance_cm: float = Field(default=70.0, ge=10, le=1000)
    """The distance from the participant's eyes to the monitor."""
    font: str = "DejaVu Sans"
    """The name of an installed font, such as Arial or Noto Sans CJK SC."""
    word_size_deg: float = Field(default=1.0, ge=0.1, le=10)
    """The font size of the words and the fixation cross, in degrees of visual angle."""
    message_size_deg: float = Field(default=0.7, ge=0.1, le=10)
    """The font size of instructions and questions, in degrees of visual angle."""
    text_colour: str = "white"
    """The colour of all text, as a name or a code such as #ffffff."""
    background_colour: str = "#404040"
    """The colour of the screen behind the text, as a name or a code."""
    photodiode: Literal["none", "top_left", "top_right", "bottom_left", "bottom_right"] = "none"
    """The corner in which a black patch flashes white with each word, for a light sensor."""
    photodiode_size_cm: float = Field(default=1.5, ge=0.2, le=20)
    """The side of that patch."""
    photodiode_flash_ms: float = Field(default=50, ge=5, le=1000)
    """How long the patch stays white; it is never more than half of the word's time."""


class ResponseSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The keyboard and the button box."""

    continue_key: Key = "space"
    """The key that leaves instructions and breaks, and brings the next word when self-paced."""
    yes_key: Key = "f"
    """The key for true and for yes."""
    no_key: Key = "j"
    """The key for false and for no."""
    choice_keys: tuple[Key, ...] = ("1", "2", "3", "4", "5", "6", "7", "8", "9")
    """The keys for the options of a multiple-choice question, in order."""
    stop_key: Key = "escape"
    """The key that stops the run at any time; the same command continues it later."""
    timeout_s: float = Field(default=0, ge=0, le=3600)
    """How long a question waits before it counts as unanswered; 0 waits for ever."""
    button_port: str = ""
    """The serial port of a button box, such as COM4; leave it empty for the keyboard alone."""
    button_baud: int = Field(default=115_200, ge=300, le=4_000_000)
    """The speed of that port."""
    button_bytes: tuple[Annotated[int, Field(ge=0, le=255)], ...] = (49, 50, 51, 52)
    """The byte that each button sends: the first means yes or option 1, the second no or 2."""

    @model_validator(mode="after")
    def _each_key_has_one_meaning(self) -> Self:
        for keys in ((self.yes_key, self.no_key), self.choice_keys, (self.continue_key,)):
            together = [*keys, self.stop_key]
            if repeated := [key for key in together if together.count(key) > 1]:
                raise ValueError(f"the key '{repeated[0]}' has two meanings; change one of them")
        if len(self.stop_key) == 1 or self.stop_key in ("space", "enter"):
            raise ValueError("stop_key must be one that no typed answer needs, such as escape")
        if len(set(self.button_bytes)) < len(self.button_bytes):
            raise ValueError("two buttons have the same byte in button_bytes")
        return self


class WordingSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """Every sentence that the participant reads. {continue_key}, {yes_key} and {no_key} are
    filled in, and an empty message is left out."""

    reading_instructions: str = (
        "You will read texts one word at a time, in the middle of the screen.\n"
        "Read for meaning, because questions may follow.\n"
        "While the words appear, keep still and blink as little as you can."
    )
    """Opens the reading paradigm."""
    names_instructions: str = (
        "You will see the names of people and places, one at a time.\n"
        "Picture that person or place for as long as the cross stays on the screen.\n"
        "Then answer a question: {yes_key} for yes, {no_key} for no."
    )
    """Opens the names paradigm."""
    normal_instructions: str = (
        "You will see one sentence at a time.\n"
        "Look at the cross, and read the sentence as you usually would.\n"
        "Press {continue_key} when you have read it. Some are followed by a question."
    )
    """Opens normal reading in the natural paradigm."""
    relation_instructions: str = (
        "In the next sentences, look for this: {relation}.\n"
        "Look at the cross, and press {continue_key} as soon as you know whether the sentence "
        "tells it. Then answer {yes_key} for yes or {no_key} for no."
    )
    """Opens each block of task-specific reading; {relation} is what to look for."""
    relation_question: str = "Did the sentence tell this: {relation}?"
    """Follows each sentence of task-specific reading."""
    example_answer: str = "The right answer was: {answer}."
    """Follows each example of a relation."""
    validation_instructions: str = "Look at the middle of each dot until it goes."
    """Comes before the nine targets that check the eye tracker."""
    validation_failed: str = "Please wait for the experimenter.\n\n{result}"
    """Shown when the eye tracker is too far off; {result} says by how much."""
    validate_again_label: str = "Check again"
    """The first choice after that, for when the tracker has been calibrated again."""
    go_on_label: str = "Go on"
    """The second choice, which accepts the error."""
    practice_start: str = "First, some practice."
    """Comes before the practice texts."""
    practice_banner: str = "Practice"
    """Stands at the top of the screen during the practice texts."""
    practice_end: str = "That was the practice. The experiment starts now."
    """Comes after the practice texts."""
    ready: str = "Blink now if you need to."
    """Comes before each text when wait_before_text is on."""
    rest: str = "Take a break. You have done {done} of {total}."
    """Shown at each break; {done} and {total} count texts or runs."""
    goodbye: str = "That is the end. Thank you!"
    """Closes the experiment."""
    resume: str = "We will carry on from where we stopped."
    """Shown when an interrupted run continues."""
    hold: str = "One moment, please. The experimenter is checking the equipment."
    """Shown while the presentation waits for the amplifier."""
    continue_hint: str = "Press {continue_key} to go on."
    """Stands under every message that waits for a key."""
    typing_hint: str = "Type your answer and press Enter."
    """Stands under a question with a typed answer."""
    button_label: str = "button {number}"
    """What a button of the button box is called."""
    space_label: str = "SPACE"
    """What the space bar is called."""
    fixation: str = "+"
    """The fixation mark."""
    true_label: str = "True"
    """The first answer to a statement."""
    false_label: str = "False"
    """The second answer to a statement."""
    yes_label: str = "Yes"
    """The first answer to a yes/no question."""
    no_label: str = "No"
    """The second answer to a yes/no question."""
    person_question: str = "Is it a person?"
    """One of the two coarse questions about a name."""
    place_question: str = "Is it a place?"
    """The other coarse question about a name."""
    kind_question: str = "Does the name refer to {a} {kind}?"
    """The fine question; {kind} is an occupation or kind of place, and {a} is English a or an."""


class PaceSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """How long each screen of word-by-word reading stays."""

    pace: Literal["fixed", "length", "self_paced"] = "fixed"
    """Whether each word stays for word_ms, for a time that grows with it, or until a key."""
    word_ms: VisibleMilliseconds = 1500
    """How long each word stays when the pace is fixed."""
    base_ms: VisibleMilliseconds = 190
    """When the pace goes by length, the time that every word gets."""
    per_character_ms: Milliseconds = 20
    """When the pace goes by length, the time added for each character."""
    blank_ms: Milliseconds = 0
    """An empty screen after each word; 0 for none."""
    jitter_ms: Milliseconds = 0
    """Up to this much is added at random to each blank, or to each word if there are no blanks."""
    fixation_ms: Milliseconds = 5000
    """How long the cross stays before each text."""
    after_text_ms: Milliseconds = 1000
    """An empty screen after each text, which keeps what follows out of the last word's EEG."""
    wait_before_text: bool = False
    """Let the participant start each text with a key, which gives them time to blink."""


class TextSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The order of texts, and their questions."""

    questions_per_text: int = Field(default=3, ge=0, le=100)
    """How many of a text's questions are asked, from the top; 0 for none."""
    shuffle_options: bool = False
    """Show the options of multiple-choice questions in a random order for each participant."""
    practice: bool = True
    """Start with the practice texts, if the materials have any."""
    break_every_texts: int = Field(default=1, ge=0, le=100_000)
    """How many texts come between two breaks; 0 for no breaks."""
    order: Literal["shuffled", "as_listed"] = "shuffled"
    """Whether each participant gets a random order of their own, or that of the materials."""
    max_same_condition: int = Field(default=3, ge=0, le=1000)
    """The most texts of one condition in a row, where the materials allow it; 0 for no limit."""


class ReadingSettings(TextSettings, PaceSettings, frozen=True):
    """The reading paradigm: texts or sentences, one word at a time."""


class NamesSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The names paradigm: famous and personally familiar people and places."""

    runs: int = Field(default=24, ge=1, le=500)
    """How many runs there are; each shows every name once, in a fresh order."""
    fixation_ms: VisibleMilliseconds = 500
    """How long the cross stays before each name."""
    name_ms: VisibleMilliseconds = 500
    """How long each name stays."""
    imagery_ms: VisibleMilliseconds = 1000
    """How long the cross stays after the name, while the participant pictures it."""
    break_every_runs: int = Field(default=1, ge=0, le=500)
    """How many runs come between two breaks; 0 for no breaks."""


class NaturalSettings(TextSettings, frozen=True):
    """The natural paradigm: whole sentences, with an eye tracker."""

    text_size_deg: float = Field(default=0.7, ge=0.1, le=10)
    """The font size of the sentences, in degrees of visual angle."""
    line_spacing: float = Field(default=3.0, ge=1, le=10)
    """From one line to the next, in font sizes; trackers are least accurate up and down."""
    fixation_ms: Milliseconds = 1000
    """How long the cross stays at the start of the first line before each sentence."""
    after_text_ms: Milliseconds = 1000
    """An empty screen after each sentence, which keeps what follows out of the last word's EEG."""
    examples: int = Field(default=3, ge=0, le=100)
    """How many practice texts open each block of task-specific reading."""
    break_every_texts: int = Field(default=50, ge=0, le=100_000)
    """How many sentences of normal reading come between two breaks; 0 for no breaks."""
    validation: bool = True
    """Check the eye tracker on nine targets before each block and after each break."""
    target_ms: float = Field(default=1200, ge=600, le=10_000)
    """How long each of those targets stays."""
    max_error_deg: float = Field(default=1.0, gt=0, le=90)
    """With a larger mean error, the run waits for the tracker to be calibrated again."""


class ExperimentSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    display: DisplaySettings = DisplaySettings()
    responses: ResponseSettings = ResponseSettings()
    wording: WordingSettings = WordingSettings()
    reading: ReadingSettings = ReadingSettings()
    names: NamesSettings = NamesSettings()
    natural: NaturalSettings = NaturalSettings()
