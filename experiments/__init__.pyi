from .paradigms.design import Design as Design
from .schedule import Question as Question
from .schedule import Schedule as Schedule
from .schedule import Screen as Screen
