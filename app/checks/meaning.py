"""What the reader models make of English materials: topics, and questions that seem wrong."""

from collections.abc import Iterator

from ...stimuli.errors import StimulusError
from ...stimuli.qa.checks import check_questions, span_questions
from ...stimuli.topics.features import topics_of
from ...stimuli.vectors.names import locate_model
from .findings import Finding
from .plan import Plan

# A single sentence has too few nouns to have topics.
MIN_TOPIC_WORDS = 30
MAX_TEXTS_LISTED = 20


def list_topics(plan: Plan) -> Iterator[Finding]:
    if not plan.materials or plan.language != "en":
        return
    texts = [t for t in plan.materials.texts if not t.practice and len(t.words) >= MIN_TOPIC_WORDS]
    try:
        for text in texts[:MAX_TEXTS_LISTED]:
            topics = ", ".join(topics_of(" ".join(text.words))) or "none"
            yield Finding("note", f"Topics of {text.id}: {topics}.")
    except StimulusError as error:
        yield Finding("note", f"No topics are listed. {error}")
        return
    if len(texts) > MAX_TEXTS_LISTED:
        yield Finding("note", "`wordlock topics FILE` lists those of the other texts.")


def list_doubtful_questions(plan: Plan) -> Iterator[Finding]:
    model = plan.study.settings.models.answerer
    if not (plan.materials and plan.language == "en" and model):
        return
    if not (questions := span_questions(plan.materials)):
        return
    try:
        doubts = check_questions(plan.materials, locate_model(model, plan.study.materials_dir))
    except StimulusError as error:
        yield Finding("note", f"The questions were not put to a model. {error}")
        return
    yield from (Finding("warning", doubt) for doubt in doubts)
    if not doubts:
        yield Finding(
            "ok", f"A model found no fault in the {len(questions)} open and choice questions."
        )
