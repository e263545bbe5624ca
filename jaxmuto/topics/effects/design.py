"""From a formula and the documents' metadata to a design matrix of full rank."""

import logging
import re
import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from jaxtyping import Bool, Float, Int

from jaxmuto.errors import InputError, suggest
from jaxmuto.text.documents import Documents
from jaxmuto.text.files import quote
from jaxmuto.topics.covariates import column_names, covariates

logger = logging.getLogger(__name__)

MOST_TERMS = 1000
INTERCEPT = "Intercept"
_NAME = re.compile(r"`([^`]*)`|(\w+)(?![\w(]|\s*=[^=])")
_AMOUNT = r"[-+$€£¥]?\s*[0-9]+(?:[-.,/][0-9]+)*(?:[ T][0-9]+:.*)?\s*[%€]?"
_PLAIN = r"[-+]?[0-9]+(?:\.[0-9]+)?|[0-9]{4}-[0-9]{2}(?:-[0-9]{2}.*)?|[0-9]+(?:-[0-9]+|\+)"
"""Such cells are codes (`007`), months or bands (`18-24`) if a column has nothing else."""


class Design(NamedTuple):
    """The terms of the documents that have every column that the formula uses."""

    matrix: Float[np.ndarray, "rows terms"]
    terms: list[str]
    rows: Int[np.ndarray, " rows"]


class Regressors:
    """A formula that has been checked against the columns, before any text is processed."""

    def __init__(self, formula: str, documents: Mapping[str, Documents]) -> None:
        self.text = formula
        metadata, sizes = (
            [own.metadata for own in documents.values()],
            [*map(len, documents.values())],
        )
        known = ["language", *column_names(metadata)]
        try:
            self.formula = Formula(formula)
            if not isinstance(self.formula, SimpleFormula):
                raise InputError(
                    f"formula {formula!r}: give the right side alone, such as 'language + year'"
                )
        except (FormulaicError, SyntaxError) as error:
            raise self._fault(error) from None
        for name in sorted(self.formula.required_variables - {*known}):
            raise InputError(f"the documents have no column {name!r}; {suggest(name, known)}")
        # `required_variables` misses the arguments of transforms such as `bs(year, df=4)`.
        used = {quoted or bare for quoted, bare in _NAME.findall(formula)}
        used |= self.formula.required_variables
        self.frame = pd.DataFrame(
            covariates(metadata, sizes, sorted(used.intersection(known) - {"language"})),
            index=range(sum(sizes)),
        )
        for name, levels in self.frame.select_dtypes(exclude=float).nunique().items():
            if not re.search(rf"\bC\(\s*`?{re.escape(str(name))}\b", formula):
                _refuse_misread(str(name), self.frame[name].dropna())
            if levels > MOST_TERMS:
                raise InputError(
                    f"the column {name!r} is text with {levels:,} different values, and a formula "
                    f"may have {MOST_TERMS:,} terms"
                )
        # The first language is the one that the others are compared with.
        self.frame["language"] = pd.Categorical(np.repeat([*documents], sizes), [*documents])

    def design(self, usable: Bool[np.ndarray, " documents"]) -> Design:
        """The design matrix of the `usable` documents."""
        frame = self.frame[usable]
        if lacking := [name for name in frame if frame[name].isna().any()]:
            complete = frame.dropna()
            logger.warning(
                "%d of %d documents lack %s, and are left out",
                *(len(frame) - len(complete), len(frame), " or ".join(map(repr, lacking))),
            )
            frame = complete
        frame = frame.assign(language=frame["language"].cat.remove_unused_categories())
        if len(frame) < 2:
            raise InputError("under two documents have both known words and the formula's columns")
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                found = self.formula.get_model_matrix(frame, output="sparse", na_action="ignore")
        except (FormulaicError, TypeError, ValueError) as error:
            raise self._fault(error) from None
        terms = list(found.model_spec.column_names)
        if len(terms) > MOST_TERMS:
            raise InputError(f"the formula has {len(terms):,} terms; the limit is {MOST_TERMS:,}")
        matrix = found.toarray().astype(float)
        for term in np.flatnonzero(~np.isfinite(matrix).all(axis=0)):
            raise InputError(
                f"the term {terms[term]!r} is infinite or undefined for some documents"
            )
        kept = _independent(matrix)
        if not {terms[term] for term in kept} - {INTERCEPT}:
            raise InputError(f"formula {self.text!r}: no term of it varies between the documents")
        if len(kept) >= len(matrix):
            raise InputError(f"the formula needs more documents than its {len(kept)} terms")
        if dropped := [repr(term) for number, term in enumerate(terms) if number not in kept]:
            logger.warning(
                "the earlier terms determine %s, whose effects therefore count as theirs",
                ", ".join(dropped[:5]) + f" and {len(dropped) - 5} more" * (len(dropped) > 5),
            )
        return Design(matrix[:, kept], [terms[term] for term in kept], frame.index.to_numpy())

    def _fault(self, error: Exception) -> InputError:
        return InputError(f"formula {self.text!r}: {str(error).splitlines()[0]}")


def _refuse_misread(name: str, cells: pd.Series) -> None:
    """Amounts or dates that stayed text would get a term for each value, and no trend."""
    amounts = cells.str.fullmatch(_AMOUNT)
    odd = cells[~cells.str.fullmatch(_PLAIN)]
    if 2 * amounts.sum() > len(cells) and len(odd):
        raise InputError(
            f"the column {name!r} looks like numbers or dates, but holds {quote(odd.iloc[0])}; "
            f"write plain numbers or dates such as 2024-03-31, or ask for levels with C({name})"
        )


def _independent(matrix: Float[np.ndarray, "rows terms"]) -> list[int]:
    """The columns that the earlier ones do not determine."""
    remainder, kept = np.asarray(np.linalg.qr(matrix, mode="r")), []
    for number, size in enumerate(np.linalg.norm(remainder, axis=0)):
        if (left := np.linalg.norm(remainder[:, number])) > 1e-9 * size:
            direction = remainder[:, number] / left
            remainder -= np.outer(direction, direction @ remainder)
            kept.append(number)
    return kept
