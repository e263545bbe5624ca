"""Words with digits, such as `COVID-19`, `CO₂` and `5G`, spelt one way in every language."""

import re
import unicodedata
from collections.abc import Collection, Sequence

_LONGEST_CODE = 20
_SHORT_STEM = 3
_LONGEST_NUMBER = 3
_STEM_AND_NUMBER = re.compile(r"(\D+?)-?(\d+)")
_DIGIT_FIRST = re.compile(r"\d[A-Z]{1,2}")
_MEASURE = re.compile(r"\d(?:st|nd|rd|th|er|e|[ap]m|[kmgt]b|[kcm]?m|kg|bn|h)|[kcm]?m[23]")


def with_numbers_joined(parts: Sequence[str], stop_words: Collection[str]) -> list[str]:
    """The parts of a hyphenated word, with a small number left on the name that it follows."""
    words: list[str] = []
    for part in parts:
        stem = words[-1] if words else ""
        is_name = stem[:1].isalpha() and not stem[-1].isdigit()
        is_name = is_name and (stem.isupper() or stem.lower() not in stop_words)
        if not (is_name and part.isdecimal() and len(part) <= _LONGEST_NUMBER):
            words.append(part)
            continue
        words[-1] += f"-{part}"
        # `SARS-CoV-2` is one name; `post-COVID-19` and `Anti-F-16` hold one.
        before = words[-2] if len(words) > 1 else ""
        if len(stem) == _SHORT_STEM and before.isalpha() and len(before) <= _SHORT_STEM + 1:
            words[-2:] = ["-".join(words[-2:])]
    return words


def code_term(word: str, folded: str) -> str:
    """The term of a word of letters and digits. It is empty for an ordinal, a date or a measure.

    A final number follows a long stem with a hyphen and a short one without, however it was
    typed: `Covid19` gives `covid-19`, and `G-20` gives `g20`.
    """
    if len(folded) > _LONGEST_CODE or not (folded[:1].isalpha() or _DIGIT_FIRST.fullmatch(word)):
        return ""
    code = "".join(str(unicodedata.digit(c)) if c.isdigit() else c for c in folded)
    code = code.replace("ı", "i")  # Turkish would spell `COVID-19` its own way.
    is_code = (
        any(map(str.isdigit, code))
        and all(unicodedata.category(c)[0] in "LM" or c.isdigit() or c == "-" for c in code)
        # A raised digit is a power or a footnote.
        and not any(c.isdigit() and "SUPER" in unicodedata.name(c) for c in folded)
        and not _MEASURE.fullmatch(code)
    )
    if not is_code:
        return ""
    if found := _STEM_AND_NUMBER.fullmatch(code):
        return ("" if len(found[1]) <= _SHORT_STEM else "-").join(found.groups())
    return code
