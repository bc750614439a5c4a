"""One class's rules as a tree in disjunctive normal form: nodes in prefix order, then END.

A node is a kind and a gene. A terminal's kind is its column, and its gene one value of it or one
run of its bins. The root is an OR with one child, so that a class can have a single rule; any
other OR, and an AND, has two.
"""

from filone.arrays import Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.genes import EMPTY, negated
from filone.mining.evolution.rules.grid import Grid

OR, AND, NOT, END = -1, -2, -3, -4
KIND, GENE = range(2)


@lean_kernel
def end_of(tree: Ints, node: int) -> int:
    """Just past the subtree of any node but the root."""
    open_ends = 1
    while open_ends:
        kind = tree[node, KIND]
        open_ends += -1 if kind >= 0 else int(kind != NOT)
        node += 1
    return node


@lean_kernel
def size_of(tree: Ints) -> int:
    size = 0
    while tree[size, KIND] != END:
        size += 1
    return size


@lean_kernel
def parent_of(tree: Ints, node: int) -> int:
    finished = 0  # subtrees between the two
    while True:
        node -= 1
        kind = tree[node, KIND]
        children = 0 if kind >= 0 else 1 if kind == NOT else 2
        if children > finished:
            return node
        finished += 1 - children


@lean_kernel
def may_bear(parent: int, child: int) -> bool:
    """An OR takes any child, an AND any but an OR, and a NOT only a NOT or a terminal."""
    return parent == OR or (child != OR and (parent == AND or child != AND))


@lean_kernel
def rule_at(tree: Ints, node: int) -> int:
    """The top of the first rule from that node on, or the END."""
    while tree[node, KIND] == OR:
        node += 1
    return node


@lean_kernel
def literal_at(tree: Ints, terminal: int) -> int:
    """The first of the NOTs above a terminal, or else itself."""
    while tree[terminal - 1, KIND] == NOT:
        terminal -= 1
    return terminal


@lean_kernel
def gene_at(grid: Grid, tree: Ints, terminal: int) -> int:
    """With its NOTs applied."""
    gene: int = tree[terminal, GENE]
    if (terminal - literal_at(tree, terminal)) % 2:
        return negated(grid.columns[tree[terminal, KIND]], gene)
    return gene


@lean_kernel
def repeats_a_column(tree: Ints) -> bool:
    """Within any one rule."""
    start = 0
    while tree[start, KIND] != END:
        start = rule_at(tree, start)
        stop = end_of(tree, start)
        for node in range(start, stop):
            for earlier in range(start, node):
                if tree[earlier, KIND] == tree[node, KIND] >= 0:
                    return True
        start = stop
    return False


@lean_kernel
def read_rules(grid: Grid, tree: Ints, rules: Ints, tops: Ints) -> int:
    """Writes each rule's genes and top node, and returns how many there are."""
    count = stop = 0
    while tree[stop, KIND] != END:
        start = tops[count] = rule_at(tree, stop)
        stop = end_of(tree, start)
        rules[count] = EMPTY
        for node in range(start, stop):
            if tree[node, KIND] >= 0:
                rules[count, tree[node, KIND]] = gene_at(grid, tree, node)
        count += 1
    return count


@lean_kernel
def splice(tree: Ints, start: int, stop: int, graft: Ints) -> bool:
    """Puts `graft` in place of those nodes, if there is room."""
    size, shift = size_of(tree), len(graft) - (stop - start)
    if size + shift >= len(tree):
        return False
    for step in range(size + 1 - stop):
        node = size - step if shift > 0 else stop + step
        tree[node + shift, KIND], tree[node + shift, GENE] = tree[node, KIND], tree[node, GENE]
    for node in range(len(graft)):
        tree[start + node, KIND], tree[start + node, GENE] = graft[node, KIND], graft[node, GENE]
    return True


@lean_kernel
def remove(tree: Ints, node: int) -> None:
    """Its sibling takes their parent's place. An only child stays."""
    parent = parent_of(tree, node)
    if parent and tree[parent, KIND] != NOT:
        splice(tree, node, end_of(tree, node), tree[:0])
        splice(tree, parent, parent + 1, tree[:0])
