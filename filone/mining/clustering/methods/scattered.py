"""CURE's linkage: the squared distance between two clusters' closest representatives."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.boxes import NOBODY, OWNER, Boxes, nearest_other, put, remove
from filone.mining.clustering.distances import Metric
from filone.mining.clustering.methods.agglomeration import rings_of
from filone.mining.clustering.methods.closest_pair import closest_pair, mean_of
from filone.mining.clustering.methods.picks import pick_eagerly, pick_lazily
from filone.mining.compiled.kernel import kernel

FEW_COLUMNS, FEW_SEATS = 20, 3  # with more of both, a cluster's seats search together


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
        seats = np.concatenate([_on_ring(self.next_seat, first) for first in self.firsts])
        return self.seated[seats], self.owners[seats].astype(np.int32)

    def tidied(self) -> "Scattered":
        boxes, seats, places = _boxed(self.seated, self.owners)
        return self._replace(boxes=boxes, seats=seats, places=places)

    def nearest(self, cluster: int) -> tuple[int, float]:
        seat, other, least = self.firsts[cluster], NOBODY, np.inf
        is_wide = self.points.shape[1] > FEW_COLUMNS
        if is_wide and min(self.sizes[cluster], self.most) > FEW_SEATS:
            own = _on_ring(self.next_seat, seat)
            seat, least = closest_pair(self.seated, own, self.boxes, self.seats, cluster)
            return other if seat == NOBODY else self.owners[seat], least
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
def _on_ring(ring: Ints, start: int) -> Ints:
    size, link = 1, ring[start]
    while link != start:
        size, link = size + 1, ring[link]
    links = np.empty(size, np.int64)
    for place in range(size):
        links[place], link = link, ring[link]
    return links


@kernel
def _represent(clusters: Scattered, first: int, stop: int) -> None:
    points, boxes, next_seat = clusters.points, clusters.boxes, clusters.next_seat
    for cluster in range(first, stop):
        seat = start = clusters.firsts[cluster]
        members = _on_ring(clusters.next_member, start)
        mean = mean_of(points, members)
        if points.shape[1] > FEW_COLUMNS:
            picks = pick_lazily(points, members, mean, clusters.most)
        else:
            picks = pick_eagerly(points, members, mean, clusters.most, boxes.metric)
        for number, pick in enumerate(picks):
            seat = next_seat[seat] if number else seat
            for column in range(points.shape[1]):
                own = points[pick, column]
                clusters.seated[seat, column] = own + clusters.shrink * (mean[0, column] - own)
            clusters.owners[seat] = cluster
            put(boxes, clusters.places[seat], clusters.seated[seat], cluster, 0.5)
        while next_seat[seat] != start:
            spare = next_seat[seat]
            clusters.owners[spare], next_seat[seat] = NOBODY, next_seat[spare]
            remove(boxes, clusters.places[spare])
