"""Assign each frame's boxes one to one, with ties falling as they do in SciPy.

The method is the shortest augmenting path of Crouse (2016), On implementing 2D rectangular
assignment algorithms, doi:10.1109/TAES.2016.140952. Which of several best assignments it finds
depends on these choices, which are SciPy's:

- The smaller side gives the rows, and every row takes a column, even at a score of 0.
- A search keeps its unvisited columns in a queue, from the last column to the first. The column at
  the queue's end takes the place of one that is visited.
- Among equally near columns it takes the last free one in that queue, or else the first.

The table is never built. Through a cell of 0 all free columns are equally near, and a taken column
is no nearer. So one distance stands for all those cells, and only listed pairs are visited.
"""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong

from snellen.core import arrays

Longs: Any = cython.typedef(cython.const[longlong][::1])
Ints: Any = cython.typedef(cython.const[cython.int][::1])
Doubles: Any = cython.typedef(cython.const[double][::1])

INFINITY = cython.declare(double, float("inf"))


@cython.final
@cython.cclass
class _Solver:
    """Room for the largest frame. A cost is minus a score."""

    # The listed cells. Those of a row form a chain, which ends in -1.
    first_cell: longlong[::1]
    next_cell: longlong[::1]
    cell_columns: longlong[::1]
    costs: double[::1]
    # The assignment so far, and its dual values.
    column_of: longlong[::1]
    row_of: longlong[::1]
    row_duals: double[::1]
    column_duals: double[::1]
    first_free: longlong
    # Rounding can raise a column's dual above 0. Its cells of 0 must then be visited too.
    raised: longlong[::1]
    raised_count: longlong
    is_raised: longlong[::1]
    # The search from one new row. Searches are numbered, so that nothing needs clearing.
    search: longlong
    reached_in: longlong[::1]
    visited_in: longlong[::1]
    distances: double[::1]
    from_row: longlong[::1]
    from_step: longlong[::1]
    reached: longlong[::1]
    reached_count: longlong
    visited: longlong[::1]
    steps: longlong
    # The queue, counted from its end: at first column ``j`` stands at place ``j``.
    column_at: longlong[::1]
    place_of: longlong[::1]

    def __init__(self, side: int, cells: int) -> None:
        self.first_cell = np.empty(side, np.int64)
        self.next_cell = np.empty(cells, np.int64)
        self.cell_columns = np.empty(cells, np.int64)
        self.costs = np.empty(cells)
        self.column_of = np.empty(side, np.int64)
        self.row_of = np.empty(side, np.int64)
        self.row_duals = np.empty(side)
        self.column_duals = np.empty(side)
        self.raised = np.empty(side, np.int64)
        self.is_raised = np.empty(side, np.int64)
        self.search = 0
        self.reached_in = np.zeros(side, np.int64)
        self.visited_in = np.zeros(side, np.int64)
        self.distances = np.empty(side)
        self.from_row = np.empty(side, np.int64)
        self.from_step = np.empty(side, np.int64)
        self.reached = np.empty(side, np.int64)
        self.visited = np.empty(side, np.int64)
        self.column_at = np.arange(side, dtype=np.int64)
        self.place_of = np.arange(side, dtype=np.int64)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def clear(self, side: longlong) -> cython.void:
        at: longlong
        self.first_free = 0
        self.raised_count = 0
        for at in range(side):
            self.first_cell[at] = -1
            self.column_of[at] = -1
            self.row_of[at] = -1
            self.row_duals[at] = 0
            self.column_duals[at] = 0
            self.is_raised[at] = False

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_row(self, new_row: longlong) -> cython.void:
        """Give one more row a column, moving others along the shortest path to a free one."""
        column: longlong = self._search_from(new_row)
        length: double = self.distances[column]
        step: longlong
        self.row_duals[new_row] += length
        for step in range(self.steps - 1, -1, -1):
            passed: longlong = self.visited[step]
            self.row_duals[self.row_of[passed]] += length - self.distances[passed]
            self.column_duals[passed] -= length - self.distances[passed]
            if self.column_duals[passed] > 0 and not self.is_raised[passed]:
                self.is_raised[passed] = True
                self.raised[self.raised_count] = passed
                self.raised_count += 1
            self._return_to_queue(passed, step)
        while column >= 0:
            row: longlong = self.from_row[column]
            self.row_of[column] = row
            self.column_of[row], column = column, self.column_of[row]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _search_from(self, row: longlong) -> longlong:
        """The nearest free column."""
        distance: double = 0
        zero_distance: double = INFINITY  # of a free column, through a cell of 0
        zero_row: longlong = 0
        zero_step: longlong = 0
        column: longlong
        at: longlong
        self.search += 1
        self.reached_count = 0
        self.steps = 0
        while True:
            cell: longlong = self.first_cell[row]
            while cell >= 0:
                further: double = distance + self.costs[cell] - self.row_duals[row]
                self._reach(self.cell_columns[cell], further, row)
                cell = self.next_cell[cell]
            through_zero: double = distance - self.row_duals[row]
            for at in range(self.raised_count):
                self._reach(self.raised[at], through_zero, row)
            if through_zero < zero_distance:
                zero_distance, zero_row, zero_step = through_zero, row, self.steps

            column = self._take_nearest()
            if column < 0 or zero_distance <= self.distances[column]:
                column = self._last_free_in_queue()
                has_earlier_path: bint = (
                    self.reached_in[column] == self.search
                    and self.distances[column] == zero_distance
                    and self.from_step[column] <= zero_step
                )
                if not has_earlier_path:
                    self.distances[column] = zero_distance
                    self.from_row[column] = zero_row
                return column
            if self.row_of[column] < 0:
                return column
            self._leave_queue(column)
            row, distance = self.row_of[column], self.distances[column]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _reach(self, column: longlong, distance: double, row: longlong) -> cython.void:
        distance -= self.column_duals[column]
        if self.reached_in[column] != self.search:
            self.reached_in[column] = self.search
            self.reached[self.reached_count] = column
            self.reached_count += 1
        elif self.visited_in[column] == self.search or distance >= self.distances[column]:
            return
        self.distances[column] = distance
        self.from_row[column] = row
        self.from_step[column] = self.steps

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _take_nearest(self) -> longlong:
        """Remove the nearest from the columns that have been reached; -1 if there is none."""
        if self.reached_count == 0:
            return -1
        best: longlong = 0
        least: double = self.distances[self.reached[0]]
        at: longlong
        for at in range(1, self.reached_count):
            distance: double = self.distances[self.reached[at]]
            if distance == least and self._wins_tie(self.reached[at], self.reached[best]):
                best = at
            best = at if distance < least else best
            least = min(least, distance)
        column: longlong = self.reached[best]
        self.reached_count -= 1
        self.reached[best] = self.reached[self.reached_count]
        return column

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _wins_tie(self, column: longlong, other: longlong) -> bint:
        is_free: bint = self.row_of[column] < 0
        if is_free != (self.row_of[other] < 0):
            return is_free
        return is_free == (self.place_of[column] < self.place_of[other])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _last_free_in_queue(self) -> longlong:
        while self.row_of[self.first_free] >= 0:
            self.first_free += 1
        if self.first_free >= self.steps:  # then no free column has moved
            return self.first_free
        place: longlong = self.steps
        while self.row_of[self.column_at[place]] >= 0:
            place += 1
        return self.column_at[place]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _leave_queue(self, column: longlong) -> cython.void:
        last: longlong = self.column_at[self.steps]
        self.column_at[self.place_of[column]] = last
        self.place_of[last] = self.place_of[column]
        self.visited_in[column] = self.search
        self.visited[self.steps] = column
        self.steps += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _return_to_queue(self, column: longlong, step: longlong) -> cython.void:
        """Undo ``_leave_queue``. The latest step must be undone first."""
        self.place_of[self.column_at[step]] = step
        self.column_at[self.place_of[column]] = column


def assign_frames(
    true_offsets: Longs,
    predicted_offsets: Longs,
    starts: Longs,
    partners: Ints,
    overlaps: Doubles,
    floor: double,
    links: Ints = None,
    link_weights: Doubles = None,
    bonus: double = 0,
) -> arrays.Rows:
    """See ``FramePairs.assigned``."""
    side = max(np.diff(true_offsets).max(initial=0), np.diff(predicted_offsets).max(initial=0))
    most_pairs = np.diff(np.asarray(starts)[np.asarray(true_offsets)]).max(initial=0)
    solver: _Solver = _Solver(int(side), int(most_pairs))
    cell_pairs: longlong[::1] = np.empty(most_pairs, np.int64)
    cell_boxes: longlong[::1] = np.empty(most_pairs, np.int64)
    chosen: longlong[::1] = np.full(starts.shape[0] - 1, -1, np.int64)
    has_weights: bint = link_weights is not None
    link_count = np.asarray(links).max(initial=0) + 1 if bonus else 0
    chosen_in: cython.int[::1] = np.full(link_count, -1, np.int32)
    turn: longlong = 0  # counts the frames that have boxes on both sides
    frame: longlong
    box: longlong
    pair: longlong
    cell: longlong
    row: longlong
    with cython.nogil:
        for frame in range(true_offsets.shape[0] - 1):
            first_box: longlong = true_offsets[frame]
            first_partner: longlong = predicted_offsets[frame]
            true_count: longlong = true_offsets[frame + 1] - first_box
            predicted_count: longlong = predicted_offsets[frame + 1] - first_partner
            if true_count == 0 or predicted_count == 0:
                continue
            turn += 1
            is_transposed: bint = predicted_count < true_count
            solver.clear(max(true_count, predicted_count))

            cells: longlong = 0
            for box in range(true_count):
                for pair in range(starts[first_box + box], starts[first_box + box + 1]):
                    cell_pairs[cells] = pair
                    cell_boxes[cells] = box
                    cells += overlaps[pair] >= floor
            for cell in range(cells):
                pair, box = cell_pairs[cell], cell_boxes[cell]
                score: double = overlaps[pair]
                if has_weights:
                    score *= link_weights[links[pair]]
                if bonus and chosen_in[links[pair]] == turn - 1:
                    score += bonus
                partner: longlong = partners[pair] - first_partner
                row = partner if is_transposed else box
                solver.cell_columns[cell] = box if is_transposed else partner
                solver.costs[cell] = -score
                solver.next_cell[cell] = solver.first_cell[row]
                solver.first_cell[row] = cell

            for row in range(min(true_count, predicted_count)):
                solver.add_row(row)

            for row in range(min(true_count, predicted_count)):
                cell = solver.first_cell[row]
                while cell >= 0 and solver.cell_columns[cell] != solver.column_of[row]:
                    cell = solver.next_cell[cell]
                if cell >= 0:
                    chosen[first_box + cell_boxes[cell]] = cell_pairs[cell]
                    if bonus:
                        chosen_in[links[cell_pairs[cell]]] = turn
    return np.asarray(chosen)
