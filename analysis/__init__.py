"""From samples to findings: the online thread, cleaning, statistics, export and the report."""
