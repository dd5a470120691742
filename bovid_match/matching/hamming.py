"""Exact nearest neighbours among 256-bit descriptors."""

import numpy as np
from numpy.typing import ArrayLike

from bovid_match import threads
from bovid_match.matching.jit import DESCRIPTOR_BYTES, checked_descriptors, frozen, kernel
from bovid_match.matching.lanes import (
    LANES,
    NIBBLE_DISTANCES,
    PLANE_BITS,
    PLANES,
    SPREAD,
    popcount,
    scan,
)

_CHUNK = 64  # gallery rows per scan: they and one block of queries fit a 32 KB level-1 cache
_PAIRS_PER_THREAD = 500_000  # about 0.2 ms of work; below it, waking a thread costs more
_SATURATED = 255


def nearest(query: ArrayLike, gallery: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Find each query descriptor's nearest gallery descriptor by Hamming distance.

    Both are uint8 arrays of shape (n, 32). Returns the int32 index and the int32 distance in bits
    for each query; ties go to the lowest index. Raises ValueError if there are queries and the
    gallery is empty.
    """
    index, distance = nearest_in_each(query, checked_descriptors(gallery, "gallery")[None])
    return index[0], distance[0]


def nearest_in_each(query: ArrayLike, galleries: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """`nearest` against each of a stack of galleries (m, n, 32); both results are (m, queries)."""
    queries = checked_descriptors(query, "query")
    stack = checked_descriptors(galleries, "gallery", dimensions=3)
    count, rows = stack.shape[:2]
    if len(queries) and not 0 < rows < 2**31:
        raise ValueError(f"gallery must hold between 1 and 2**31 - 1 descriptors, not {rows}")
    blocks = -(-len(queries) // LANES)
    index, distance = np.empty((2, count, blocks * LANES), np.int32)
    tables = frozen(NIBBLE_DISTANCES, np.uint8)

    def search_blocks(part: slice) -> None:
        _search(queries, stack, tables, part.start, part.stop, index, distance)

    def search_galleries(part: slice) -> None:
        _search(queries, stack[part], tables, 0, blocks, index[part], distance[part])

    if index.size and count > 1:
        threads.split(search_galleries, count, 1 + _PAIRS_PER_THREAD // (rows * blocks * LANES))
    elif index.size:
        threads.split(search_blocks, blocks, 1 + _PAIRS_PER_THREAD // (rows * LANES))
    return index[:, : len(queries)], distance[:, : len(queries)]


def two_nearest(query: ArrayLike, gallery: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`nearest`, and then the distance of the runner-up, which is 257 if there is none.

    The runner-up is either the winner of another group of rows, or in the winner's own group.
    """
    queries, rows = checked_descriptors(query, "query"), checked_descriptors(gallery, "gallery")
    size = max(_CHUNK, -(-len(rows) // 32))
    groups = np.pad(rows, ((0, -len(rows) % size), (0, 0)), "edge").reshape(
        -1, size, DESCRIPTOR_BYTES
    )
    index, distance = nearest_in_each(queries, groups)
    group, each = distance.argmin(axis=0), np.arange(len(queries))
    winner, best = group * size + index[group, each], distance[group, each]
    distance[group, each] = _runner_up_in_group(
        queries.view(np.uint64), rows.view(np.uint64), winner, size
    )
    return winner, best, distance.min(axis=0)


@kernel
def _runner_up_in_group(
    queries: np.ndarray, rows: np.ndarray, winner: np.ndarray, size: int
) -> np.ndarray:
    out = np.full(len(queries), 257)
    for q, query in enumerate(queries):
        start = winner[q] // size * size
        for row in range(start, min(start + size, len(rows))):
            if row != winner[q]:
                out[q] = min(out[q], _distance(query, rows[row]))
    return out


@kernel
def _distance(a: np.ndarray, b: np.ndarray) -> int:
    bits: int = (
        popcount(a[0] ^ b[0])
        + popcount(a[1] ^ b[1])
        + popcount(a[2] ^ b[2])
        + popcount(a[3] ^ b[3])
    )
    return bits


@kernel
def _search(
    queries: np.ndarray,
    stack: np.ndarray,
    tables: np.ndarray,
    first: int,
    last: int,
    index: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Fill the columns of `index` and `distance` that belong to query blocks `first` to `last`."""
    size = (last - first) * PLANES * LANES
    spare = np.empty(size + 64, np.uint8)
    skip = 64 - np.int64(spare.ctypes.data) % 64  # a load across two cache lines costs double
    blocks = spare[skip : skip + size].reshape((last - first, PLANES, LANES))
    rows = np.empty((LANES, PLANES), np.uint32)
    for block in range(first, last):
        _cut_into_planes(queries[block * LANES : (block + 1) * LANES], 1, rows)
        for lane in range(LANES):
            for plane in range(PLANES):
                blocks[block - first, plane, lane] = rows[lane, plane]

    best = np.empty((last - first, LANES), np.uint8)
    winners = np.empty(LANES, np.uint8)
    for g in range(len(stack)):
        best.fill(_SATURATED)
        for start in range(0, stack.shape[1], _CHUNK):
            chunk = stack[g][start : start + _CHUNK]
            _cut_into_planes(chunk, SPREAD, rows)
            for block in range(first, last):
                winners.fill(_CHUNK)
                scan(
                    blocks[block - first], rows[: len(chunk)], tables, best[block - first], winners
                )
                found = index[g][block * LANES :]
                for lane in range(LANES):
                    found[lane] = start + winners[lane] if winners[lane] < _CHUNK else found[lane]

        for q in range(first * LANES, min(last * LANES, len(queries))):
            distance[g, q] = best[q // LANES - first, q % LANES]
            if distance[g, q] == _SATURATED:
                index[g, q], distance[g, q] = _nearest_of_opposites(queries[q], stack[g])


@kernel
def _cut_into_planes(descriptors: np.ndarray, factor: int, out: np.ndarray) -> None:
    for row in range(len(descriptors)):
        for part in range(8 // PLANE_BITS):
            for byte in range(DESCRIPTOR_BYTES):
                value = (descriptors[row, byte] >> (part * PLANE_BITS)) & (2**PLANE_BITS - 1)
                out[row, part * DESCRIPTOR_BYTES + byte] = np.uint32(value) * np.uint32(factor)


@kernel
def _nearest_of_opposites(query: np.ndarray, gallery: np.ndarray) -> tuple[int, int]:
    """Every row is 255 or 256 bits away, which a byte lane cannot tell apart."""
    for row in range(len(gallery)):
        if _distance(query.view(np.uint64), gallery[row].view(np.uint64)) == _SATURATED:
            return row, _SATURATED
    return 0, _SATURATED + 1
