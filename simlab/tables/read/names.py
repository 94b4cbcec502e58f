"""What a column's name says about it, in English, Chinese and Russian."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from simlab.tables.read.numerals import TWO_READINGS, tidy

# A name only raises a suspicion. `columns.py` asks whether the values agree.
_ITEM = (
    "sample|specimen|variety|cultivar|genotype|accession|line|hybrid|clone|entry|item|subject"
    "|case|object|obs|observation|образец|образца|проба|пробы|сорт|сорта|样品|样本|品种|品系|材料"
)
_TAG = "id|no|nr|num|number|name|code|label|номер|название|код|шифр|编号|名称|名|号"
SERIAL_NAME = re.compile("no|nr|#|n°|noп/?п|序号|номер")  # As `folded` spells them: № is no.
ID_NAME = re.compile(
    rf"ids?|gid|identifier|name|label|code|{SERIAL_NAME.pattern}|名称|название"
    rf"|наименование|код|шифр|(?:{_ITEM})(?:{_TAG})?|(?:{_TAG})(?:{_ITEM})"
)
_NUMBER = r"(?i:no|nr|num|number|#|№)\.?"
CODE_NAME = re.compile(
    rf"(?:.*[\W_])?(?i:id|code|код|шифр)(?:[\W_]*{_NUMBER})?|.*[a-z]I[dD]|.*[编代]号"
)
NUMBER_NAME = re.compile(rf".+(?:{_NUMBER}|id)")  # Patient No and studyid, but also Grain No.
DESIGN_NAME = re.compile(
    r"(?:reps?|repl|replicates?|replication|repeat|repetition|block|blk|plot|batch|run|scan|row"
    r"|col|column|range|field|index|serial|trial|treatment|trt|group|site|loc|location|env"
    r"|environment|season|date|year|повторность|повторение|повтор|блок|делянка|вариант|группа"
    rf"|дата|год|重复|重复次数|区组|小区|处理|组别|地点|试点|环境|日期|年份)(?:{_TAG})?"
)
CALENDAR_NAME = re.compile("year|date|год|дата|年份|日期")
AXIS_NAME = re.compile(
    r"(?:wave|wl\b|wn\b|lambda|λ|nm|нм|cm-1|1/cm|raman|波长|波数|длина|волновое)", re.IGNORECASE
)
AXIS_LABEL = re.compile(
    r"(\D{0,20}?)(-?[0-9]+(?:[ ,.][0-9]{3}(?![0-9]))?(?:[.,][0-9]+)?(?:e[+-]?[0-9]+)?)(\D.{0,12})?"
)
AXIS_UNIT = re.compile(
    r"[ _.]*[(\[]?(?:nm|нм|纳米|[uµμ]m|мкм|(?:cm|см)[ .^]*-?1|cm⁻¹|1?/cm|ppm)?[)\]]?"
)
SMALL = re.compile(r"-.*|0.*|[0-9]{1,2}(?:[.,](?:[0-9]{1,2}|[0-9]{4,}))?(?:e.*)?")
SHORTEST_SERIES = 8


@lru_cache(maxsize=2**14)
def folded(name: str) -> str:
    """A name without its letter case, spaces and the marks that stand in for spaces."""
    return re.sub(
        r"[\s_]|(?<=\D)[.-]|[.-](?!\d)", "", unicodedata.normalize("NFKC", name)
    ).casefold()


def quoted(text: str) -> str:
    """Text as an option's value that can be pasted into a shell."""
    return f'"{text}"' if "'" in text else f"'{text}'"


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def names_an_id(name: str) -> bool:
    return bool(ID_NAME.fullmatch(folded(name)) or CODE_NAME.fullmatch(name))


def names_the_design(name: str) -> bool:
    """Whether a name says where or when a row was measured: a replicate, plot or date."""
    return bool(DESIGN_NAME.fullmatch(folded(name)))


def axis_positions(names: Sequence[str]) -> dict[int, float]:
    """The wavelength of each name that is one, by its index.

    `950`, `950 nm` and R's `X950` always count. Another prefix, as in `nir.950`, counts only
    where a long series shares it, since `rep1` and `rep2` are no spectrum.
    """
    series: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for index, name in enumerate(names):
        if match := AXIS_LABEL.fullmatch(tidy(name)):
            prefix, digits, unit = match.groups("")
            if AXIS_UNIT.fullmatch(unit):
                series[prefix][index] = digits.lstrip("-") if prefix else digits
    long = (s for prefix, s in series.items() if prefix in ("", "x") or len(s) >= SHORTEST_SERIES)
    labels = max(long, key=len, default={})
    # After 995, 1,000 is a thousand. Among 0.995 and 1.005 it is one.
    grouped = not any(SMALL.fullmatch(digits) for digits in labels.values()) and any(
        not TWO_READINGS.fullmatch(digits) for digits in labels.values()
    )
    return {index: _position(digits, grouped) for index, digits in labels.items()}


def _position(digits: str, grouped: bool) -> float:
    if grouped:
        digits = re.sub(r"^([0-9]{1,2})[,.](?=[0-9]{3}(?![0-9e]))", r"\1", digits)
    *whole, fraction = re.split("[,.]", digits.replace(" ", ""))
    return float(f"{''.join(whole)}.{fraction}" if whole else fraction)


def is_monotonic(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))
