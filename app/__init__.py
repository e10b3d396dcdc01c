"""The command line, the study folder, the supervision of a run, and the console."""
