"""Exact dot products of byte vectors. BLAS would take four times the memory, and its own threads."""

import numpy as np

from bovid_match import threads
from bovid_match.matching.jit import frozen, kernel

_PRODUCTS_PER_THREAD = 2_000_000  # about 0.2 ms of work


def dots(queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Int32 (n, m) from int8 (n, length) and (m, length), with length up to 2**17."""
    queries, rows = frozen(queries, np.int8), frozen(rows, np.int8)
    if queries.ndim != 2 or queries.shape[1:] != rows.shape[1:]:
        raise ValueError(f"the vectors differ in length: {queries.shape} and {rows.shape}")
    out = np.empty((len(rows), len(queries)), np.int32)
    smallest = 1 + _PRODUCTS_PER_THREAD // max(queries.size, 1)
    threads.split(lambda part: _dots(queries, rows[part], out[part]), len(rows), smallest)
    return out.T


@kernel
def _dots(queries: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        for query in range(len(queries)):
            total = np.int32(0)
            for i in range(rows.shape[1]):
                total = np.int32(total + np.int32(queries[query, i]) * np.int32(rows[row, i]))
            out[row, query] = total
