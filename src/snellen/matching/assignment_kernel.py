"""Shortest augmenting paths over listed pairs. Memory grows with the pairs, not rows x columns."""

import cython
import numpy as np
from cython import double, longlong

from snellen.core import arrays


def assign_rows(
    offsets: cython.const[longlong][::1],
    columns: cython.const[longlong][::1],
    weights: cython.const[double][::1],
    column_count: longlong,
) -> arrays.Rows:
    """Each row's chosen pair, or -1. The pairs of row ``i`` start at ``offsets[i]``.

    Rows are added one at a time. Every row has a profit and every column a price, which together
    cover each pair's weight; what is left over is the pair's slack. A new row follows the path of
    least slack, which ends at a free column or at a row that gives up its column.
    """
    row_count: longlong = offsets.shape[0] - 1
    chosen: longlong[::1] = np.full(row_count, -1, np.int64)
    profits: double[::1] = np.zeros(row_count)
    prices: double[::1] = np.zeros(column_count)
    owners: longlong[::1] = np.full(column_count, -1, np.int64)
    # For each column, in the search from the new row:
    distances: double[::1] = np.zeros(column_count)
    reached_in: longlong[::1] = np.full(column_count, -1, np.int64)
    from_row: longlong[::1] = np.zeros(column_count, np.int64)
    from_pair: longlong[::1] = np.zeros(column_count, np.int64)
    visited: longlong[::1] = np.zeros(column_count, np.int64)
    heap_keys: double[::1] = np.zeros(columns.shape[0])
    heap_columns: longlong[::1] = np.zeros(columns.shape[0], np.int64)
    new_row: longlong
    row: longlong
    pair: longlong
    column: longlong
    heap_size: longlong
    visited_count: longlong
    last_row: longlong
    last_column: longlong
    distance: double
    further: double
    shortest: double
    i: longlong
    with cython.nogil:
        for new_row in range(row_count):
            for pair in range(offsets[new_row], offsets[new_row + 1]):
                profits[new_row] = max(profits[new_row], weights[pair] - prices[columns[pair]])
            shortest, last_row, last_column = profits[new_row], new_row, -1
            row, distance, heap_size, visited_count = new_row, 0.0, 0, 0
            while row >= 0:
                if distance + profits[row] < shortest:
                    shortest, last_row, last_column = distance + profits[row], row, -1
                for pair in range(offsets[row], offsets[row + 1]):
                    column = columns[pair]
                    further = distance + max(profits[row] + prices[column] - weights[pair], 0.0)
                    if further >= shortest:
                        continue
                    if reached_in[column] == new_row and further >= distances[column]:
                        continue
                    reached_in[column], distances[column] = new_row, further
                    from_row[column], from_pair[column] = row, pair
                    if owners[column] < 0:
                        shortest, last_column = further, column
                    else:
                        _push(heap_keys, heap_columns, heap_size, further, column)
                        heap_size += 1
                row = -1
                while row < 0 and heap_size > 0 and heap_keys[0] < shortest:
                    distance, column = heap_keys[0], heap_columns[0]
                    heap_size -= 1
                    _pop(heap_keys, heap_columns, heap_size)
                    if distance == distances[column]:  # else a shorter way was found later
                        visited[visited_count] = column
                        visited_count += 1
                        row = owners[column]

            profits[new_row] -= shortest
            for i in range(visited_count):
                column = visited[i]
                prices[column] += shortest - distances[column]
                row = owners[column]
                profits[row] = max(profits[row] - (shortest - distances[column]), 0.0)

            if last_column < 0 and last_row != new_row:
                last_column = columns[chosen[last_row]]
                chosen[last_row] = -1
            while last_column >= 0:
                row = from_row[last_column]
                pair = chosen[row]
                chosen[row], owners[last_column] = from_pair[last_column], row
                last_column = columns[pair] if pair >= 0 else -1
    return np.asarray(chosen)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _push(
    keys: double[::1], items: longlong[::1], size: longlong, key: double, item: longlong
) -> cython.void:
    """Add to a binary heap of ``size`` entries, whose least key is first."""
    at: longlong = size
    while at > 0 and keys[(at - 1) >> 1] > key:
        keys[at], items[at] = keys[(at - 1) >> 1], items[(at - 1) >> 1]
        at = (at - 1) >> 1
    keys[at], items[at] = key, item


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pop(keys: double[::1], items: longlong[::1], size: longlong) -> cython.void:
    """Remove the first entry of a heap, which then has ``size`` entries."""
    at: longlong = 0
    child: longlong = 1
    while child < size:
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= keys[size]:
            break
        keys[at], items[at] = keys[child], items[child]
        at, child = child, 2 * child + 1
    keys[at], items[at] = keys[size], items[size]
