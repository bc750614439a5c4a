"""Crossover for genomes that are strings of aligned genes."""

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools


def paternal_genes(crossover: str, children: int, genes: int, random: Generator) -> Bools:
    """By child and gene, whether it comes from the father."""
    if crossover == "uniform":
        return random.random((children, genes)) < 0.5
    points = {"one_point": 1, "two_point": 2}[crossover]
    cuts = random.integers(1, max(genes, 2), (points, children, 1))
    paternal: Bools = np.logical_xor.reduce(np.arange(genes) >= cuts)
    return paternal
