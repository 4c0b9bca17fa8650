"""A batch as a header and a few small arrays, to keep for later passes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints, as_index
from linreg_cli.data.extents import Extents
from linreg_cli.data.labels import ByteLabels
from linreg_cli.data.rows import Coded, Origin, Rows
from linreg_cli.encoding.account import Account
from linreg_cli.encoding.batches import Batch
from linreg_cli.exact.digits import BINARY, POWERS_OF_TEN, Scaled
from linreg_cli.running.spill import Packed


def pack(batch: Batch) -> Packed:
    """Its account is left behind: the first pass has added that up."""
    arrays: list[Array] = [np.array([*vars(batch.extents).values()])]
    header = {
        "rows": _pack_rows(batch.rows, batch.scaled if len(batch.rows) else None, arrays),
        "held_out": _pack_rows(batch.held_out, None, arrays) if batch.held_out else None,
        "rows_before": batch.rows_before,
    }
    return Packed(header, arrays)


def unpack(packed: Packed) -> Batch:
    header, arrays = packed.header, iter(packed.arrays)
    extents = Extents(*next(arrays))
    rows = _unpack_rows(header["rows"], arrays)
    held_out = _unpack_rows(header["held_out"], arrays) if header["held_out"] else None
    batch = Batch(rows, Account(), held_out, header["rows_before"])
    batch.extents, batch.decimal_places = extents, np.array(header["rows"]["places"])
    return batch


def _pack_rows(rows: Rows, scaled: Scaled | None, arrays: list[Array]) -> dict[str, Any]:
    """Short decimals take half the space, as whole numbers."""
    places, is_short = np.full(len(rows.values), BINARY), np.zeros(len(rows.values), bool)
    whole = rows.values
    if scaled is not None:
        places, whole = scaled.places, scaled.values
        is_short = (places != BINARY) & (scaled.largest < 2**31)
    short, long = (np.flatnonzero(each).tolist() for each in (is_short, ~is_short))
    arrays += [whole[as_index(short)].astype(np.int32), np.array(rows.values[as_index(long)])]
    texts = [*rows.categories, rows.group, *rows.texts.values()]
    counted = [rows.origin.line, rows.origin.position, *(text.codes for text in texts)]
    return {
        "count": len(rows),
        "places": places.tolist(),
        "variables": [short, long],
        "file": int(rows.origin.file[0]) if len(rows) else 0,
        "runs": [_pack_integers(each, arrays) for each in counted],
        "labels": [_pack_labels(text.labels, arrays) for text in texts],
        "texts": list(rows.texts),
    }


def _unpack_rows(header: dict[str, Any], arrays: Iterator[Array]) -> Rows:
    count, (short, long) = header["count"], header["variables"]
    values: Floats = np.empty((len(short) + len(long), count))
    powers = POWERS_OF_TEN[np.array(header["places"])[short], None]
    if long:
        values[short], values[long] = next(arrays) / powers, next(arrays)
    else:
        np.divide(next(arrays), powers, out=values)
        next(arrays)
    line, position, *codes = [_unpack_integers(run, count, arrays) for run in header["runs"]]
    labels = [ByteLabels(next(arrays)) if each is None else each for each in header["labels"]]
    texts = list(map(Coded, codes, labels))
    categories = len(texts) - len(header["texts"]) - 1
    return Rows(
        values=values,
        categories=tuple(texts[:categories]),
        group=texts[categories],
        origin=Origin(np.full(count, header["file"]), line, position),
        texts=dict(zip(header["texts"], texts[categories + 1 :], strict=True)),
    )


def _pack_labels(labels: Sequence[str], arrays: list[Array]) -> Sequence[str] | None:
    if not isinstance(labels, ByteLabels):
        return labels
    arrays.append(labels.cells)
    return None


def _pack_integers(values: Ints, arrays: list[Array]) -> tuple[int, int | None]:
    """The least, and the step if they are constant or count up. Otherwise they need an array."""
    least, most = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if least == most:
        return least, 0
    if most - least == len(values) - 1 and (values[1:] > values[:-1]).all():
        return least, 1
    arrays.append((values - least).astype(np.min_scalar_type(most - least)))
    return least, None


def _unpack_integers(run: tuple[int, int | None], count: int, arrays: Iterator[Array]) -> Ints:
    least, step = run
    if step is None:
        return next(arrays).astype(np.int64) + least
    return np.arange(least, least + count) if step else np.full(count, least)
