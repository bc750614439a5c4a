"""What programs cost on some rows: their loss, and a price for each node."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Ints
from filone.mining.compiled.buffers import aligned_zeros
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.programs import losses, nodes, tuning
from filone.mining.evolution.programs.interpreter import Registers, run
from filone.mining.evolution.programs.newton import Newton
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.rows import Rows
from filone.mining.evolution.programs.tiles import TILE, Tiles

LOG_LOSS, ERRORS, SLOT_ERRORS = map(nodes.integer, range(3))

ERROR_WORTH = 3.0  # an error is taken for so much log loss, so that a node has one price
BLOCK_TILES = 1024  # half a megabyte, over all columns
ROWS_A_STEP = 4096  # that a step of tuning reads, if it is to set class terminals
WORST = 1e30  # cost


class Judge(NamedTuple):
    rows: Rows
    root: int  # the programs' type
    measure: int
    classes: int
    price: float  # of a node, in log loss

    @property
    def takes_steps(self) -> bool:
        """Whether there are constants to tune."""
        return bool(self.root != nodes.CLASS and self.measure != SLOT_ERRORS)

    def costs(self, programs: Nodes, steps: Ints | Bools | int = 0) -> Floats:
        """Each is first tuned in place, by at most its number of steps."""
        steps, size = np.full(len(programs), steps, np.int64), programs.shape[1]
        registers, loss = self._registers(size), np.zeros(len(programs))
        is_stepped = self.takes_steps and steps.any()
        if is_stepped:
            newton = Newton.of(size, len(registers.outputs))
            _tune(programs, steps, self.rows, registers, newton, loss)
        elif self.root == nodes.CLASS:
            _relabel(programs, steps, self.rows, registers, *self._slots(size))
        if not is_stepped or self.measure != LOG_LOSS:
            places, loss = np.empty(size + 2, np.int64), np.zeros(len(programs))
            slots = self._slots(losses.SLOTS if self.measure == SLOT_ERRORS else 0)
            _measure(programs, self.rows, registers, self.measure, places, *slots, loss)
        loss += self.price * programs["span"][:, 0]
        return np.fmin(loss, WORST)

    def bends(self, program: Nodes) -> Tiles:
        """By tile, the log loss's derivative in a program's number, and the root of its second."""
        bends: Tiles = aligned_zeros((len(self.rows.columns), 2, TILE), np.float32)
        _bend(program, self.rows, self._registers(len(program)), bends)
        return bends

    def _registers(self, size: int) -> Registers:
        return Registers.of(size, self.classes if self.root == nodes.ACTION else 1, np.float32)

    def _slots(self, count: int) -> tuple[Floats, Ints]:
        return np.zeros((count, self.classes)), np.zeros(count, np.int64)


@lean_kernel
def _tune(
    programs: Nodes,
    steps: Ints,
    rows: Rows,
    registers: Registers,
    newton: Newton,
    loss: Floats,
) -> None:
    for number in range(len(programs)):
        loss[number] = tuning.tune(programs[number], rows, registers, newton, steps[number])


@lean_kernel
def _relabel(
    programs: Nodes, steps: Ints, rows: Rows, registers: Registers, counts: Floats, labels: Ints
) -> None:
    for number in range(len(programs)):
        if steps[number]:
            tuning.relabel(
                programs[number], rows, steps[number] * ROWS_A_STEP, registers, counts, labels
            )


@lean_kernel
def _bend(program: Nodes, rows: Rows, registers: Registers, bends: Tiles) -> None:
    for tile in range(len(bends)):
        run(program, rows.columns[tile], registers)
        tuning.find_bends(program, rows, tile, registers.outputs, bends[tile])


@lean_kernel
def _measure(
    programs: Nodes,
    rows: Rows,
    registers: Registers,
    measure: int,
    places: Ints,
    counts: Floats,
    labels: Ints,
    loss: Floats,
) -> None:
    """All the programs run on one block of rows while it is in the cache. Slots need every row."""
    tiles, columns, _ = rows.columns.shape
    step = tiles if measure == SLOT_ERRORS else BLOCK_TILES // (columns + 4) + 16
    for start in range(0, tiles, step):
        part = rows.columns[start : start + step], rows.targets[start : start + step]
        block = Rows(part[0], part[1], rows.number, rows.doubt, rows.caution)
        for number in range(len(programs)):
            program = programs[number]
            if measure == SLOT_ERRORS:
                wrong = losses.slot_errors(program, block, registers, counts, labels)
                loss[number] += ERROR_WORTH * wrong
            elif measure == ERRORS:
                loss[number] += ERROR_WORTH * losses.errors(program, block, registers)
            elif start:
                loss[number] += losses.log_loss(program, block, registers)
            else:
                loss[number] += tuning.penalised_loss(program, block, registers, places)
