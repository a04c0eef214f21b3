"""The Markdown table, and the verdict on each target."""

from statistics import geometric_mean

from benchmarks.jobs import Row
from benchmarks.measure import Result

HEADINGS = ["job", "peer", "time", "peer's", "MB", "peer's", "digits", "peer's", "ratio", "target", "holds"]


def line(cells) -> str:
    return "| " + " | ".join(cells) + " |"


def heading(cells) -> str:
    return line(cells) + "\n" + "|---" * len(cells) + "|"


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 0.9995 else ("ms", 1e-3) if seconds >= 0.9995e-3 else ("µs", 1e-6)
    return f"{_figure(seconds / size)} {unit}"


def _figure(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"


def _digits(result: Result, vouched: int) -> str:
    return f"{result.digits:.1f}" if result.digits < vouched else f"{vouched}+"


def _target(row: Row, ours: Result, peer: Result, imported: bool) -> list[str]:
    parts = {f"{row.ratio:.3g}×": peer.seconds >= row.ratio * ours.seconds}
    if row.digits:
        parts[f"{row.digits:g} digits"] = ours.digits >= row.digits
    if row.megabytes:
        parts[f"{row.megabytes:g} MB"] = ours.megabytes <= row.megabytes
    if row.less_error:
        parts["less error"] = ours.digits > peer.digits
    if row.without:
        parts[f"no {row.without}"] = not imported
    missed = [part for part, holds in parts.items() if not holds]
    return [", ".join(parts), f"**no**: {', '.join(missed)}" if missed else "yes"]


def pooled(rows: list[tuple[Row, dict[str, Result]]]) -> str:
    """The verdict on the rows that share one target."""
    row, peer = rows[0][0], rows[0][0].sides[1].name
    ratio = geometric_mean(results[peer].seconds / results["bayeslang"].seconds for _, results in rows)
    title, target = f"geometric mean of {len(rows)} large networks, {row.title}", f"{row.ratio:.3g}×"
    return line(
        [
            title,
            peer,
            *[""] * 6,
            f"{_figure(ratio)}×",
            target,
            "yes" if ratio >= row.ratio else f"**no**: {target}",
        ]
    )


def lines(job: str, row: Row, results: dict[str, Result], vouched: int, imported: bool, reused: bool):
    """One for each peer. The target stands beside the fastest rival."""
    ours, peers = results["bayeslang"], [side for side in row.sides[1:] if side.name in results]
    fastest = min((side for side in peers if side.rival), key=lambda side: results[side.name].seconds)
    for side in peers:
        both = ours, peer = ours, results[side.name]
        target, holds = (
            _target(row, ours, peer, imported) if side is fastest and not row.is_pooled else ("", "")
        )
        yield line(
            [
                f"{job}, {row.title}",
                side.name + " (earlier run)" * reused,
                *(duration(each.seconds) for each in both),
                *(f"{each.megabytes:.0f}" for each in both),
                _digits(ours, vouched),
                _digits(peer, vouched) if side.agrees else "",
                f"{_figure(peer.seconds / ours.seconds)}×",
                target,
                holds if ours.agrees and peer.agrees else "**the answers disagree**",
            ]
        )
