"""The delivered programs, and how their outputs choose a rule."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from filone.arrays import Floats, Int32s, Ints
from filone.data.labelled import Labelled
from filone.data.recipe import typical
from filone.mining.classification.classifier import Decisions
from filone.mining.context import Parcel
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.interpreter import evaluate
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.tiles import tiled

DAY = 86_400e6  # in microseconds
_FIELDS = ("op", "span", "index", "weight", "offset")


class Intake(NamedTuple):
    """By column."""

    fills: Floats
    units: Floats  # a day for a date, or else 1

    @classmethod
    def of(cls, training: Labelled) -> "Intake":
        fills = np.zeros(len(training.features))
        for column, (feature, cells) in enumerate(
            zip(training.features, training.values, strict=True)
        ):
            if len(known := cells[~np.isnan(cells)]):
                fills[column] = typical(feature, known)
        return cls(fills, np.array([DAY if f.type == "date" else 1.0 for f in training.features]))

    def apply(self, values: Floats, columns: Ints) -> Floats:
        """`values` are those of `columns`."""
        filled = np.where(np.isnan(values), self.fills[columns, None], values)
        filled /= self.units[columns, None]
        return filled


class ProgramModel(NamedTuple):
    method: str
    joined: Nodes  # the programs, end to end
    sizes: list[int]
    intake: Intake
    classes: Int32s  # by rule
    shares: Floats  # by rule and class
    cuts: Floats  # between the rules of a range method
    slopes: Floats  # by program of a chain: from its output to log-odds

    @property
    def programs(self) -> list[Nodes]:
        return np.split(self.joined, np.cumsum(self.sizes, dtype=int))[:-1]

    def decide(self, values: Floats) -> Decisions:
        outputs = self._outputs(values)
        fired = self._read(outputs)
        is_chain = self.method == "binary_decomposition"
        probabilities = self._chained(outputs, fired) if is_chain else self.shares[fired]
        return Decisions(self.classes[fired], probabilities, fired)

    def fire(self, values: Floats) -> Int32s:
        return self._read(self._outputs(values))

    def _outputs(self, values: Floats) -> Floats:
        read = nodes.columns_read(self.joined)
        tiles = tiled(self.intake.apply(values[read], read), np.float64)
        count = len(self.classes if self.method == "evidence_accumulation" else self.sizes)
        return evaluate(_numbered(nodes.narrowed(self.joined, read)), tiles, values.shape[1], count)

    def _read(self, outputs: Floats) -> Int32s:
        if self.method == "binary_decomposition":
            fired = np.vstack([outputs >= 0, np.ones(outputs.shape[1], bool)]).argmax(axis=0)
        elif self.method == "evidence_accumulation":
            fired = outputs.argmax(axis=0)
        else:
            fired = self.cuts.searchsorted(outputs[0], side="right")
        return np.asarray(fired, np.int32)

    def _chained(self, outputs: Floats, fired: Int32s) -> Floats:
        """Each class's chance of being passed over by those before it, and then claimed."""
        certain = np.ones((1, len(fired)))
        claims = expit(np.nan_to_num(outputs, nan=-np.inf).clip(-1e9, 1e9) * self.slopes[:, None])
        chances = np.vstack([certain, (1 - claims).cumprod(axis=0)]) * np.vstack([claims, certain])
        # A class that was narrowly passed over must not seem likelier than the one chosen.
        chances = np.minimum(chances, np.fmax(chances[fired, np.arange(len(fired))], 1e-300))
        probabilities = np.zeros((len(fired), self.shares.shape[1]))
        # numpy's own sum would add in another order for one row than for a batch.
        probabilities[:, self.classes] = (chances / sum(chances)).T
        return probabilities

    def parcel(self) -> Parcel:
        arrays = self._asdict()
        joined = arrays.pop("joined")
        fields = {name: arrays.pop(name) for name in ("method", "sizes")}
        arrays |= arrays.pop("intake")._asdict() | {name: joined[name].copy() for name in _FIELDS}
        return Parcel(fields, arrays)

    @classmethod
    def of(cls, parcel: Parcel) -> "ProgramModel":
        arrays = dict(parcel.arrays)
        joined = np.zeros(len(arrays["op"]), nodes.NODE)
        for name in _FIELDS:
            joined[name] = arrays.pop(name)
        intake = Intake(*map(arrays.pop, Intake._fields))
        return cls(parcel.fields["method"], joined, parcel.fields["sizes"], intake, **arrays)


def _numbered(program: Nodes) -> Nodes:
    """Each class terminal is a rule of its own, and returns that rule's number."""
    is_label = program["op"] == nodes.LABEL
    if is_label.any():
        program = program.copy()
        program["index"][is_label] = np.arange(is_label.sum())
    return program
