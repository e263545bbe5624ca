"""What the report shows of the sites of a user's own priors."""

from typing import Any

import numpy as np

from jaxmuto.report.findings import Finding
from jaxmuto.report.verdicts import MIXED_R_HAT
from jaxmuto.sampling.sites import SiteDraws

_MOST_SITES, _MOST_NUMBERS = 12, 60


def site_context(draws: SiteDraws | None) -> dict[str, Any]:
    """A table for each site, with each interval's place on the site's own axis."""
    if draws is None or not draws.sites:
        return {"sites": [], "site_findings": []}
    tables = []
    for name, values in list(draws.sites.items())[:_MOST_SITES]:
        columns = draws._replace(sites={name: _first_numbers(values)}).summary()
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        axis = min(columns["low"], default=0), max(columns["high"], default=0)
        for row in rows:
            row["places"] = np.interp([row["low"], row["mean"], row["high"]], axis, (0, 100)).round(
                1
            )
        tables.append({"name": name, "rows": rows, "size": values[0, 0].size})

    worst = max((row["r_hat"] or 0 for own in tables for row in own["rows"]), default=0)
    diverged = int(draws.diverging.sum())
    text = f"{diverged:,} of the {draws.diverging.size:,} draws of the fit's own sites diverged."
    text += f" The largest R-hat of those shown is {worst:.2f}." if worst else ""
    level = "poor" if diverged > 0.01 * draws.diverging.size else "good"
    level = "partial" if level == "good" and (diverged or worst > MIXED_R_HAT) else level
    return {
        "sites": tables,
        "site_count": len(draws.sites),
        "site_findings": [Finding("Own priors", level, text)],
    }


def _first_numbers(values: np.ndarray) -> np.ndarray:
    """A corner of a large site, in which each number keeps its index."""
    room, corner = _MOST_NUMBERS, list[slice]()
    for size in reversed(values.shape[2:]):
        corner.insert(0, slice(room))
        room //= max(min(size, room), 1)
    return values[:, :, *corner]
