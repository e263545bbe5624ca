"""`jaxmuto topics effects`."""

import logging
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from jaxmuto.cli.arguments import (
    File,
    OptionalFile,
    Overwrite,
    Quiet,
    Run,
    Text,
    UsageError,
    required,
)
from jaxmuto.cli.files import say_beside
from jaxmuto.cli.topics import open_with_texts, opening_flags, table_flags
from jaxmuto.paths import is_standard_stream

logger = logging.getLogger(__name__)

_PICTURES = (".pdf", ".png", ".svg")


@table_flags
@opening_flags
def effects(
    run: Run,
    /,
    *texts: Text,
    formula: Annotated[str, Parameter(metavar="FORMULA", allow_leading_hyphen=True)],
    out: File,
    plot: OptionalFile = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Estimate how metadata change the prevalence of topics.

    Parameters
    ----------
    texts
        Documents with metadata in their other columns or keys. With --language-column, one TABLE
        instead.
    formula
        The metadata, such as "language + outlet".
    out
        The table to write: each topic's change for each term, with a 95% interval.
    plot
        The plot to write, as .pdf, .png or .svg. Default: beside the table, ending in .plot.png.
    """
    required(texts, "LANG=PATH")
    if plot and plot.suffix.lower() not in _PICTURES:
        raise UsageError(f"{plot} names no kind of picture; end it in {', '.join(_PICTURES)}")
    plot = plot or _beside(out, overwrite)
    opened = open_with_texts(run, texts, settings, [], out, plot, overwrite=overwrite)
    model, sources, reading = opened
    from jaxmuto.report.plots import save_figure
    from jaxmuto.topics.effects.estimation import estimate_effects

    found = estimate_effects(model, sources, formula, **reading)
    found.write(out)
    if plot:
        save_figure(found.plot(), plot)
    clear = int(((found.low > 0) | (found.high < 0)).sum())
    say_beside(
        out,
        f"Over {found.documents:,} documents, {clear:,} of {found.estimate.size:,} intervals miss "
        f"zero; about 1 in 20 would by chance. See {out}{f' and {plot}' if plot else ''}.",
    )


def _beside(out: Path, overwrite: bool) -> Path | None:
    """The plot's default file. No one asked for it, so it never stops the command."""
    if is_standard_stream(out) or out.suffix == "" or (out.exists() and not out.is_file()):
        return None
    plot = out.with_suffix(".plot.png")
    if plot.exists() and not overwrite:
        logger.info("%s exists, so no plot is written; name one with --plot", plot)
        return None
    return plot
