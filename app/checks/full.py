"""Every check, in parts. One that fails does not keep the others from being made."""

from collections.abc import Callable, Iterable, Iterator

from ..errors import USER_ERRORS, describe_error
from .drawing import check_drawing
from .equipment import check_amplifier, check_button_box
from .findings import Finding
from .language import check_language, check_model_language
from .meaning import list_doubtful_questions, list_topics
from .models import check_models
from .plan import (
    Plan,
    check_condition_names,
    check_names,
    check_plan_balance,
    describe_design,
    describe_plan,
)
from .quick import check_gaze
from .screen import check_screen

PARTS: dict[str, tuple[Callable[[Plan], Iterable[Finding]], ...]] = {
    "materials": (
        describe_plan,
        describe_design,
        lambda plan: check_language(plan.study.settings, plan.schedules),
        lambda plan: check_drawing(plan.screens, plan.study.settings),
        check_condition_names,
        check_names,
    ),
    "balance": (check_plan_balance,),
    "screen": (check_screen,),
    "equipment": (
        check_amplifier,
        check_button_box,
        lambda plan: check_gaze(plan.study, plan.schedules[0]),
    ),
    "models": (
        lambda plan: check_model_language(plan.study.settings),
        check_models,
        list_topics,
        list_doubtful_questions,
    ),
}


def check_part(part: str, plan: Plan) -> Iterator[Finding]:
    for check in PARTS[part]:
        try:
            yield from check(plan)
        except USER_ERRORS as error:
            yield Finding("problem", describe_error(error))
