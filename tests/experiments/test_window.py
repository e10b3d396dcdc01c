from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import psutil

from wordlock.experiments.presenter.pictures import picture
from wordlock.experiments.presenter.window import Window
from wordlock.experiments.schedule import Screen
from wordlock.experiments.settings import ExperimentSettings


def memory_growth_mb(n_words):
    settings = ExperimentSettings(display={"fullscreen": False, "word_size_deg": 3})
    used_mb = []
    with closing(Window(settings.display)) as window:
        for number in range(n_words):
            window.draw(picture(Screen("word", f"word{number}"), settings, window.typesetter))
            window.flip()
            used_mb.append(psutil.Process().memory_info().rss / 1e6)
    return used_mb[-1] - used_mb[100]


def test_memory_does_not_grow_with_the_words_shown():
    # Keeping each word's picture would take over 100 MB.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(memory_growth_mb, 700).result() < 20
