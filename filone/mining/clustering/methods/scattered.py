"""CURE's linkage: the squared distance between two clusters' closest representatives."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.boxes import NOBODY, OWNER, Boxes, nearest_other, put, remove
from filone.mining.clustering.distances import Metric, first_greatest, measure_from
from filone.mining.clustering.methods.agglomeration import rings_of
from filone.mining.compiled.kernel import kernel


class Scattered(NamedTuple):
    """Each point brings a seat for a representative. A cluster gives up those it does not need."""

    points: Floats
    firsts: Ints  # by cluster: a point on both of its rings
    sizes: Ints
    next_member: Ints
    next_seat: Ints
    seated: Floats  # by seat, the representative
    owners: Ints
    most: int
    shrink: float
    boxes: Boxes
    seats: Ints  # by place in the boxes
    places: Ints

    @classmethod
    def of(cls, points: Floats, labels: Int32s, most: int, shrink: float) -> "Scattered":
        (ring, firsts), sizes = rings_of(labels), np.bincount(labels)
        seated, owners = points.copy(), labels.astype(np.int64)
        rings, (boxes, seats, places) = (firsts, sizes, ring, ring.copy()), _boxed(seated, owners)
        scattered = cls(points, *rings, seated, owners, most, float(shrink), boxes, seats, places)
        if len(sizes) == len(points):
            return scattered
        _represent(scattered, 0, len(sizes))
        return scattered.tidied()

    def representatives(self) -> tuple[Floats, Int32s]:
        """Cluster by cluster in the order of picking, and the cluster of each."""
        seats = _seats_in_order(self)
        return self.seated[seats], self.owners[seats].astype(np.int32)

    def tidied(self) -> "Scattered":
        boxes, seats, places = _boxed(self.seated, self.owners)
        return self._replace(boxes=boxes, seats=seats, places=places)

    def nearest(self, cluster: int) -> tuple[int, float]:
        seat, other, least = self.firsts[cluster], NOBODY, np.inf
        while True:
            place, least = nearest_other(self.boxes, self.places[seat], least)
            other = other if place == NOBODY else self.owners[self.seats[place]]
            seat = self.next_seat[seat]
            if seat == self.firsts[cluster]:
                return other, least

    def merge(self, kept: int, gone: int) -> None:
        a, b = self.firsts[kept], self.firsts[gone]
        for ring in (self.next_member, self.next_seat):
            ring[a], ring[b] = ring[b], ring[a]  # two rings become one
        self.sizes[kept] += self.sizes[gone]
        _represent(self, kept, kept + 1)


def _boxed(seated: Floats, owners: Ints) -> tuple[Boxes, Ints, Ints]:
    metric, places = Metric.euclidean(seated.shape[1]).unrooted(), np.empty_like(owners)
    boxes, seats = Boxes.of(seated, metric, np.flatnonzero(owners != NOBODY))
    boxes.write(OWNER, owners[seats])
    places[seats] = np.arange(len(seats))
    return boxes, seats, places


@kernel
def _seats_in_order(clusters: Scattered) -> Ints:
    seats = [0][:0]
    for first in clusters.firsts:
        seats.append(first)
        while clusters.next_seat[seats[-1]] != first:
            seats.append(clusters.next_seat[seats[-1]])
    return np.array(seats)


@kernel
def _represent(clusters: Scattered, first: int, stop: int) -> None:
    """Picks the point farthest from the mean, then each farthest from its nearest pick."""
    boxes, next_seat = clusters.boxes, clusters.next_seat
    for cluster in range(first, stop):
        start, size = clusters.firsts[cluster], clusters.sizes[cluster]
        by_column = _members_and_mean(clusters.points, clusters.next_member, start, size)
        gaps, row, seat = np.empty(size), np.empty(size), start
        measure_from(by_column[:, -1], by_column, 0, boxes.metric, gaps)
        pick = first_greatest(gaps)
        gaps[:] = np.inf
        for picked in range(1, clusters.most + 1):
            for column in range(len(by_column)):
                own, mean = by_column[column, pick], by_column[column, -1]
                clusters.seated[seat, column] = own + clusters.shrink * (mean - own)
            clusters.owners[seat] = cluster
            put(boxes, clusters.places[seat], clusters.seated[seat], cluster, 0.5)
            if picked == clusters.most or next_seat[seat] == start:
                break
            measure_from(by_column[:, pick], by_column, 0, boxes.metric, row)
            for member in range(size):
                gaps[member] = row[member] if row[member] < gaps[member] else gaps[member]
            pick = first_greatest(gaps)
            if not gaps[pick]:
                break
            seat = next_seat[seat]
        while next_seat[seat] != start:
            spare = next_seat[seat]
            clusters.owners[spare], next_seat[seat] = NOBODY, next_seat[spare]
            remove(boxes, clusters.places[spare])


@kernel
def _members_and_mean(points: Floats, ring: Ints, start: int, size: int) -> Floats:
    """By column."""
    by_column, member = np.empty((points.shape[1], size + 1)), start
    for place in range(size):
        for column in range(len(by_column)):
            by_column[column, place] = points[member, column]
        member = ring[member]
    for cells in by_column:
        total = 0.0
        for place in range(size):
            total += cells[place] - cells[0]
        cells[size] = cells[0] + total / size
    return by_column
