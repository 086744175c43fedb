"""The values on which a model is conditioned, as codes."""

from collections.abc import Collection, Hashable, Mapping
from numbers import Real

import numpy as np
import pandas as pd

from mnlearn.common.checks import choice
from mnlearn.common.types import Indices
from mnlearn.data import variables
from mnlearn.data.binary import Levels
from mnlearn.data.carried import is_marked_as_coded
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import key_of
from mnlearn.data.levels import high_keys, is_threshold
from mnlearn.data.rows import encode_rows


def given_codes(
    given: Mapping[Hashable, object],
    given_as: str | None,
    names: tuple[Hashable, ...],
    levels: tuple[Levels, ...] | None,
    continuous: Collection[int],
) -> Indices:
    """Return each variable's code, or −1 where it is free.

    Where one level's code is another's value, numbers are read as `given_as` says. Without that
    they are codes if the model was fitted on codes, and else a number that fits both is refused.
    """
    if not isinstance(given, Mapping | pd.Series):
        raise ValueError(f"given must map names to values, as in {{{names[0]!r}: 1}}")
    if given_as is not None:
        choice("given_as", given_as, ("codes", "values"))
    codes = np.full(len(names), -1, np.int64)
    for name, value in given.items():
        if name not in names:
            raise ValueError(f"given names {name!r}, which is no variable of the model")
        if key_of(value) is not None:
            j = names.index(name)
            own = levels[j] if levels else (0, 1)
            codes[j] = _code(name, value, own, j in continuous, given_as)
    return codes


def _code(name: Hashable, value: object, levels: Levels, cut: bool, given_as: str | None) -> int:
    key, codes, keys = key_of(value), range(len(levels)), [key_of(level) for level in levels]
    code = int(key) if isinstance(key, float) and key in codes else None
    as_value = keys.index(key) if key in keys else None
    if cut and isinstance(key, float):
        as_value = int(variables.cut(np.array(key), levels))
    overlap = any(own in codes and own != k for k, own in enumerate(keys))
    if (split := is_threshold(levels)) and isinstance(key, float):
        high = high_keys(Column(name, [0, 1, key], np.arange(3)), levels) or ()
        as_value, overlap = int(key in high), 0 in high or 1 not in high
    number = isinstance(value, Real)
    on_codes = split or (is_marked_as_coded(levels) and not cut)
    if given_as is None and number and overlap and on_codes:
        given_as = "codes"  # for all numbers alike, or 4 and 5 on a scale from 1 would be one level
    if given_as == "codes" and code is None:
        raise ValueError(
            f"the codes of {name!r} run from 0 to {codes[-1]}, but {value!r} is given; for its "
            f"values, {levels[0]!r} to {levels[-1]!r}, give given_as='values'"
        )
    if given_as == "values" and as_value is None and code is not None:
        raise ValueError(f"{value!r} is no value of {name!r}, whose levels are {levels}")
    if code is None:  # as in any new row, which may hold a spin or a rule's wording
        row = pd.DataFrame([[value]], columns=pd.Index([name], tupleize_cols=False))
        return int(encode_rows(row, (name,), (levels,), None, [0] * cut).codes()[0, 0])
    if as_value in (None, code) or given_as == "codes":
        return code
    if given_as == "values" or not number:
        return as_value
    raise ValueError(
        f"{value!r} may be a value of {name!r}, or the code of its level {levels[code]!r}; "
        "say which with given_as='values' or given_as='codes'"
    )
