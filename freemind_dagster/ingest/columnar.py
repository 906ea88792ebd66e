"""A block's ordinary rows, converted a column at a time.

A row is ordinary when `Export` would read it with no warning and no look at the rest of the file. Every other row is
left to `Export`, so the rules for spoiled and odd values are written once, there.
"""

from collections.abc import Callable, Collection, Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from freemind_dagster.domain.text import MOJIBAKE
from freemind_dagster.ingest import dates, limits
from freemind_dagster.ingest.id_forms import STATUS_PATTERN
from freemind_dagster.ingest.values import ODD

Mask = NDArray[np.bool_]

_SHORT = "^[0-9]{1,15}$"
_UNROUNDED = "^[0-9]{15}[0-9]{0,7}[1-9][0-9]{0,7}$"
_SHORT_TEXT = 10  # a spreadsheet's #VALEUR! and the like are shorter
_ADDRESS = "^https?://[!-~]+$"
# An address whose id is further than this from the row's can't be what that id was rounded from.
_ROUNDING = 1e-13


def convert(
    cells: pa.RecordBatch,
    readers: Mapping[str, Callable[[str], Any]],
    unrounded: Set[str],
    trusts_ids: Callable[[], bool],
) -> tuple[pa.RecordBatch, Mask]:
    """The rows with the types of `Tweet`, and which are ordinary. The others' values mean nothing.

    `readers` has a function for each column but the ids. `unrounded` names the id columns that have shown a long one.
    """
    columns, ordinary = {}, np.ones(len(cells), bool)
    for name in cells.schema.names:
        if name == "full_text":
            columns[name], fine = cells[name], _texts(cells[name], readers[name])
        elif name == "url" and pc.all(pc.match_substring_regex(cells[name], _ADDRESS)).as_py():
            columns[name], fine = cells[name], ordinary
        elif name in readers:
            columns[name], fine = _mapped(cells[name], readers[name])
        else:
            columns[name], fine = _ids(cells[name], name, name in unrounded)
        ordinary &= fine
    if "url" in columns:
        ordinary &= _agree(cells["id"], cells["url"])
    if "metadata" in columns:  # which may hold the tweet that a row retweets or quotes
        for link in {"retweeted_status", "quoted_status"} & columns.keys():
            ordinary &= _is_absent(cells[link]) | _is_absent(cells["metadata"])
    if ordinary.any():
        ordinary &= _on_time(cells["id"], columns["created_at"], trusts_ids)
    return pa.record_batch(columns), ordinary


def plain_ids(cells: pa.RecordBatch, names: Collection[str]) -> tuple[dict[str, NDArray[np.uint64]], Mask]:
    """These columns as numbers, 0 for none; and the rows in which each is absent or surely exact."""
    numbers, plain = {}, np.ones(len(cells), bool)
    for name in set(names) & set(cells.schema.names):
        fits = pc.match_substring_regex(cells[name], "^[1-9][0-9]{0,18}$")
        numbers[name] = values = pc.if_else(fits, cells[name], "0").cast(pa.uint64()).to_numpy()
        # A float has 17 digits at most, so an id of 19 that went through one ends in two zeros.
        unrounded = (values % 10 != 0) | ((values >= 10**18) & (values % 100 != 0))
        whole = (values < 10**15) | (unrounded & (values.astype(np.float64).astype(np.uint64) != values))
        plain &= (_mask(fits) & whole) | _is_absent(cells[name])
    return numbers, plain


def _mapped(column: pa.Array, read: Callable[[str], Any]) -> tuple[pa.Array, Mask]:
    """Each distinct cell is read once."""
    encoded = column.dictionary_encode()
    values = [read(cell) for cell in encoded.dictionary.to_numpy(zero_copy_only=False)]
    fine = np.array([value is not ODD for value in values])
    known = pa.array(values if fine.all() else [None if value is ODD else value for value in values])
    return known.take(encoded.indices), fine[encoded.indices.to_numpy()]


def _texts(column: pa.Array, read: Callable[[str], Any]) -> Mask:
    """A text is never changed, and only one that is very short, very long or like mojibake can be odd."""
    sizes = pc.binary_length(column).to_numpy()
    doubtful = (sizes < _SHORT_TEXT) | (sizes > limits.TWEET_CHARACTERS)
    doubtful |= _mask(pc.match_substring_regex(column, MOJIBAKE.pattern))
    fine: Mask = ~doubtful
    fine[doubtful] = [read(text) is not ODD for text in column.filter(doubtful).to_pylist()]
    return fine


def _ids(column: pa.Array, name: str, unrounded: bool) -> tuple[pa.Array, Mask]:
    long = "^[0-9]{16,30}$" if name == "user_id" else _UNROUNDED
    fine = pc.match_substring_regex(column, f"{_SHORT}|{long}" if unrounded else _SHORT)
    return pc.if_else(fine, column, None), _mask(fine) | _is_absent(column)


def _agree(ids: pa.Array, urls: pa.Array) -> Mask:
    """Whether the address can't change the id: it holds the same one, none, or one that is far from it.

    Not so a long one beside a row number.
    """
    found = pc.struct_field(pc.extract_regex(urls, STATUS_PATTERN), "id")
    if (same := _mask(pc.equal(found, ids).fill_null(True))).all():
        return same
    own, other = (column.cast(pa.float64()).to_numpy(zero_copy_only=False) for column in (ids, found))
    far: Mask = (np.abs(own - other) > own * _ROUNDING) & (
        (own >= dates.FIRST_TIMED_ID) | (other < dates.FIRST_TIMED_ID)
    )
    return same | far


def _on_time(ids: pa.Array, moments: pa.Array, trusts_ids: Callable[[], bool]) -> Mask:
    """Whether `Dates.read` would keep the date with no warning. Floats are precise enough to be sure of most."""
    numbers, seconds = ids.cast(pa.float64()).to_numpy(), moments.cast(pa.int64()).fill_null(0).to_numpy() / 1e6
    hints, future = (numbers / 2**22 + dates.ID_EPOCH_MS) / 1000, dates.future().timestamp()
    gaps = np.where(
        (numbers >= dates.FIRST_TIMED_ID) & (hints < future + 60) & (seconds > 0), np.abs(seconds - hints), 0
    )
    fine: Mask = (seconds < future) & (
        np.abs(gaps - dates.HALF_DAY.total_seconds()) > dates.SAME_TIME.total_seconds() + 2
    )
    far = gaps > dates.OTHER_YEAR.total_seconds() - 2
    return fine & ~far if far.any() and trusts_ids() else fine


def _is_absent(column: pa.Array) -> Mask:
    """Never the row's own id, which is a number in any block."""
    return _mask(pc.is_in(column, pa.array(["", "null"])))


def _mask(values: pa.Array) -> Mask:
    mask: Mask = values.to_numpy(zero_copy_only=False)
    return mask
