"""Generated data of shapes that nothing was tuned to. Tables have a class column, `label`."""

import numpy as np
import polars as pl


def _labelled(numbers, group, random, **categories):
    """The class follows the group in nine rows of ten."""
    label = np.where(random.random(len(group)) < 0.9, group, random.permutation(group))
    columns = {f"x{n}": column for n, column in enumerate(numbers.round(4).T)}
    texts = {name: pl.Series(codes).cast(pl.String) + "c" for name, codes in categories.items()}
    return pl.DataFrame(columns | texts | {"label": pl.Series(label).cast(pl.String) + "k"})


def _blobs(rows, columns, groups, random):
    centres = np.random.default_rng(1).normal(0, 2, (groups, columns))
    group = random.integers(groups, size=rows)
    return centres[group] + random.normal(size=(rows, columns)), group


def _leaning(group, values, random):
    """A category that tells something of the group."""
    return (group + random.zipf(2, len(group)) - 1) % values


def wide(rows, random):
    numbers, group = _blobs(rows, 150, 4, random)
    categories = {f"c{n}": _leaning(group, 5, random) for n in range(50)}
    return _labelled(numbers, group, random, **categories)


def sparse(rows, random):
    """Mostly zeros, with gaps."""
    numbers, group = _blobs(rows, 30, 4, random)
    numbers[random.random(numbers.shape) < 0.9] = 0
    numbers[random.random(numbers.shape) < 0.05] = np.nan
    flags = {f"c{n}": (random.random(rows) < 0.05 + 0.1 * (group == n)) * 1 for n in range(6)}
    return _labelled(numbers, group, random, **flags).fill_nan(None)


def skewed(rows, random):
    numbers, group = _blobs(rows, 8, 4, random)
    categories = {f"c{n}": _leaning(group, 12, random) for n in range(4)}
    return _labelled(np.exp(numbers), np.minimum(group, 1), random, **categories)


def duplicates(rows, random):
    return skewed(150, np.random.default_rng(2)).sample(rows, with_replacement=True, seed=0)


def high_cardinality(rows, random):
    numbers, group = _blobs(rows, 6, 4, random)
    categories = {f"c{n}": random.integers(rows // 2**n + 1, size=rows) for n in (2, 5, 8)}
    return _labelled(numbers, group, random, **categories, c0=_leaning(group, 1000, random))


def many_classes(rows, random):
    numbers, group = _blobs(rows, 10, 60, random)
    return _labelled(
        numbers, group, random, **{f"c{n}": _leaning(group, 60, random) for n in range(3)}
    )


def invoice_lines(rows, random):
    """Long-tailed items, each in an aisle."""
    item = random.zipf(1.3, rows) % 5000
    lines = {
        "order": np.sort(random.integers(rows // 8 + 1, size=rows)),
        "item": item,
        "aisle": item % 40,
    }
    return pl.DataFrame(lines).with_columns(pl.format("i{}", "item"), pl.format("a{}", "aisle"))


TABLES = [wide, sparse, skewed, duplicates, high_cardinality, many_classes]
ALL = [*TABLES, invoice_lines]
LINES = {"transaction": "order", "item": "item"}
SIZES = (200, 10_000, 100_000)


def rows_for(shape, size):
    return size // 5 if shape is wide and size > SIZES[0] else size
