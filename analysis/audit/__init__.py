"""The audit of a recording, for `wordlock inspect` and for every report."""

from .measure import Audit, audit_recording, audit_table

__all__ = ["Audit", "audit_recording", "audit_table"]
