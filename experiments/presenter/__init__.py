"""The presenter, which plays any schedule in a PsychoPy window."""
