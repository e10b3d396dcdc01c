"""Paradigms as plain schedules, the presenter, study templates and the simulated reader."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
