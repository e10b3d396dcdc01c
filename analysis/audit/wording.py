"""An audit in words."""

from collections.abc import Iterator, Sequence

from ...hardware.status import FAULT_ADVICE
from ..quality.faults import CAP_WORDING
from ..quality.summary import BAD_SHARE
from ..report.wording import counted
from .measure import Audit, Delays

MAX_RATE_ERROR = 0.002
PLAUSIBLE_UV = (0.05, 3000.0)
_MAX_LISTED = 5


def describe(audit: Audit) -> dict[str, str]:
    """Each of the audit's findings under its heading."""
    error_ppm = round(1e6 * (audit.true_rate_hz / audit.nominal_rate_hz - 1))
    gaps = [f"{gap['duration_s']:.3f} s at {gap['onset_s']:.3f} s" for gap in audit.gaps]
    late = [f"{s.name} by {s.late_ms:.0f} ms" for s in audit.late_screens]
    bad = [f"{name} ({fault})" for name, fault in audit.bad_channels.items()]
    lines = {
        "Samples": f"{audit.n_samples:,} of {counted(audit.n_channels, 'channel')}, "
        f"over {audit.duration_s:,.1f} s",
        "Rate": f"{audit.true_rate_hz:.3f} Hz "
        f"(nominal {audit.nominal_rate_hz:g}, {error_ppm:+,} ppm)",
        "Gaps": _listed(gaps),
        "Markers": f"{audit.n_markers:,}",
    }
    if audit.triggers:
        lines["Triggers"] = _delay_text(audit.triggers, "after their markers")
    if audit.photodiode:
        lines["Photodiode"] = _delay_text(audit.photodiode, "late")
    if audit.measured_latency_ms is not None:
        lines["Latency"] = f"measured as latency_ms = {audit.measured_latency_ms:.1f}"
    lines["Late frames"] = _listed(late)
    lines["Bad channels"] = _listed(bad, 20) if audit.quality.channels else "not judged"
    return lines


def list_warnings(audit: Audit) -> Iterator[str]:
    yield from _loss_warnings(audit)
    yield from _timing_warnings(audit)
    yield from _signal_warnings(audit)
    for message, count in list(audit.alarms.items())[: 2 * _MAX_LISTED]:
        yield f"Alarm while recording{f' ({count} times)' if count > 1 else ''}: {message}"


def _loss_warnings(audit: Audit) -> Iterator[str]:
    damage = audit.damage
    if damage.unfinished or damage.n_tail_bytes:
        cut = f", and its last {damage.n_tail_bytes:,} bytes are cut short" * bool(
            damage.n_tail_bytes
        )
        yield (
            f"The file was not closed properly{cut}. It is whole up to {audit.duration_s:,.2f} s; "
            "anything later is lost."
        )
    if damage.n_skipped_bytes:
        yield f"The file is damaged: {damage.n_skipped_bytes:,} bytes were skipped."
    if audit.n_spoiled_samples:
        yield f"{counted(audit.n_spoiled_samples, 'sample')} cannot be read from the disk."
    if audit.gaps:
        yield f"{audit.missing_s:,.3f} s of EEG is missing, in {counted(len(audit.gaps), 'gap')}."


def _timing_warnings(audit: Audit) -> Iterator[str]:
    if abs(audit.true_rate_hz / audit.nominal_rate_hz - 1) > MAX_RATE_ERROR:
        yield (
            f"The samples came at {audit.true_rate_hz:,.1f} Hz, not {audit.nominal_rate_hz:g} Hz. "
            "Markers are placed by the true rate, but times within an epoch and frequencies are "
            "not. Check the rate in the amplifier's address."
        )
    if audit.clock_went_backwards:
        yield "The EEG's clock jumped back, so markers from around that time may be misplaced."
    if audit.markers_off_by_s is not None:
        yield (
            f"The markers lie {abs(audit.markers_off_by_s):,.0f} s "
            f"{'after' if audit.markers_off_by_s > 0 else 'before'} the EEG, so the two were "
            "probably stamped on different clocks. None was moved."
        )
    elif audit.n_markers_outside:
        yield f"{counted(audit.n_markers_outside, 'marker')} came before or after the EEG."
    for delays, what, advice in (
        (audit.triggers, "trigger", "Check the cable and the codes."),
        (audit.photodiode, "flash", "Check that the photodiode covers its patch."),
    ):
        if delays and not delays.n_found:
            yield f"No {what} was found for any of {delays.n_expected:,} markers. {advice}"
        elif delays and delays.n_found < delays.n_expected:
            yield (
                f"No {what} was found for {delays.n_expected - delays.n_found:,} of "
                f"{delays.n_expected:,} markers. Those are timed like their neighbours."
            )
    if late := audit.late_screens:
        yield f"{counted(len(late), 'screen')} came late: {_listed([s.name for s in late])}."


def _signal_warnings(audit: Audit) -> Iterator[str]:
    if audit.typical_uv and not PLAUSIBLE_UV[0] < audit.typical_uv < PLAUSIBLE_UV[1]:
        yield (
            f"The electrodes vary by {audit.typical_uv:.2g} µV within a second, where EEG varies "
            "by about 10. That scale is implausible: check the unit that the channels declare."
        )
    for fault, share in audit.status_faults.items():
        yield f"For {_share(share)} of the time: {FAULT_ADVICE[fault]}"
    for fault, share in audit.quality.cap_shares.items():
        if share >= BAD_SHARE:
            yield f"For {_share(share)} of the time: {CAP_WORDING[fault]}."


def _delay_text(delays: Delays, relation: str) -> str:
    found = f"{delays.n_found:,} of {delays.n_expected:,} found"
    if delays.median_ms is None:
        return found
    return (
        f"{found}, {delays.median_ms:.1f} ms {relation}, jitter {delays.jitter_ms:.2f} ms, "
        f"worst {delays.worst_ms:.1f} ms off"
    )


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _listed(items: Sequence[str], most: int = _MAX_LISTED) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return "; ".join(items[:most]) + more or "none"
