"""Sums over the frames of a sequence, for each track and for each link between two tracks.

Boxes come in order of frame, and ``starts``, ``partners`` and ``overlaps`` are ``FramePairs``'.
"""

from typing import Any

import cython
import numpy as np
from cython import double, longlong

from snellen.core import arrays

Longs: Any = cython.typedef(cython.const[longlong][::1])
Ints: Any = cython.typedef(cython.const[cython.int][::1])
Doubles: Any = cython.typedef(cython.const[double][::1])

EPSILON = cython.declare(cython.const[double], 2.220446049250313e-16)


def first_repeat(tracks: Ints, ids: Longs, offsets: Longs) -> int:
    """The position of the first box whose track has another in its frame, or -1.

    A negative id names no track, and may repeat.
    """
    seen_in: longlong[::1] = np.full(ids.shape[0], -1, np.int64)
    found: longlong = -1
    frame: longlong
    box: longlong
    with cython.nogil:
        for frame in range(offsets.shape[0] - 1):
            for box in range(offsets[frame], offsets[frame + 1]):
                if seen_in[tracks[box]] == frame and ids[tracks[box]] >= 0 and found < 0:
                    found = box
                seen_in[tracks[box]] = frame
    return found


def number_links(
    boxes_by_track: Longs,
    track_offsets: Longs,
    starts: Longs,
    partners: Ints,
    predicted_tracks: Ints,
    predicted_track_count: longlong,
) -> tuple[arrays.Codes, arrays.Codes, arrays.Codes]:
    """Each pair's link, and each link's true and predicted track."""
    links: cython.int[::1] = np.empty(partners.shape[0], np.int32)
    true_ends: cython.int[::1] = np.empty(partners.shape[0], np.int32)
    predicted_ends: cython.int[::1] = np.empty(partners.shape[0], np.int32)
    latest_link: cython.int[::1] = np.full(predicted_track_count, -1, np.int32)
    count: longlong = 0
    track: longlong
    at: longlong
    pair: longlong
    with cython.nogil:
        for track in range(track_offsets.shape[0] - 1):
            first_link: longlong = count
            for at in range(track_offsets[track], track_offsets[track + 1]):
                for pair in range(starts[boxes_by_track[at]], starts[boxes_by_track[at] + 1]):
                    predicted: longlong = predicted_tracks[partners[pair]]
                    if latest_link[predicted] < first_link:
                        latest_link[predicted] = count
                        true_ends[count] = track
                        predicted_ends[count] = predicted
                        count += 1
                    links[pair] = latest_link[predicted]
    return np.asarray(links), np.array(true_ends[:count]), np.array(predicted_ends[:count])


def sum_shares(
    true_offsets: Longs,
    predicted_offsets: Longs,
    starts: Longs,
    partners: Ints,
    overlaps: Doubles,
    links: Ints,
    link_count: longlong,
) -> arrays.Floats:
    """For each link, the sum of ``IoU / (row sum + column sum - IoU)`` over its frames.

    Rows and columns are added in the order that NumPy takes on a frame's whole table. The last
    bit can decide between two assignments.
    """
    totals: double[::1] = np.zeros(link_count)
    column_sums: double[::1] = np.empty(np.diff(predicted_offsets).max(initial=0))
    lone_places: cython.int[::1] = np.empty(np.diff(true_offsets).max(initial=0), np.int32)
    lone_values: double[::1] = np.empty(lone_places.shape[0])
    frame: longlong
    box: longlong
    pair: longlong
    column: longlong
    with cython.nogil:
        for frame in range(true_offsets.shape[0] - 1):
            first_box: longlong = true_offsets[frame]
            last_box: longlong = true_offsets[frame + 1]
            first_pair: longlong = starts[first_box]
            first: longlong = predicted_offsets[frame]
            columns: longlong = predicted_offsets[frame + 1] - first
            if first_pair == starts[last_box]:
                continue
            for column in range(columns):
                column_sums[column] = 0
            for pair in range(first_pair, starts[last_box]):
                column_sums[partners[pair] - first] += overlaps[pair]
            if columns == 1:  # a lone column lies in memory as a row does
                count: longlong = 0
                for box in range(first_box, last_box):
                    if starts[box] < starts[box + 1]:
                        lone_places[count] = box - first_box
                        lone_values[count] = overlaps[starts[box]]
                        count += 1
                rows: longlong = last_box - first_box
                column_sums[0] = _pairwise_sum(lone_places, lone_values, 0, count, 0, rows)
            for box in range(first_box, last_box):
                row_sum: double = _pairwise_sum(
                    partners, overlaps, starts[box], starts[box + 1], first, columns
                )
                for pair in range(starts[box], starts[box + 1]):
                    whole: double = column_sums[partners[pair] - first] + row_sum - overlaps[pair]
                    if whole > EPSILON:
                        totals[links[pair]] += overlaps[pair] / whole
    return np.asarray(totals)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pairwise_sum(
    places: Ints, values: Doubles, start: longlong, stop: longlong, first: longlong, size: longlong
) -> double:
    """The sum of a row of ``size`` cells from ``first``, whose listed cells are not 0.

    NumPy halves a row of over 128 cells. It adds a shorter one in eight lanes, joins those two by
    two, and then adds the cells that are left over.
    """
    total: double = 0
    at: longlong = start
    if stop - start > 2 and size > 128:
        half: longlong = size >> 4 << 3
        while at < stop and places[at] < first + half:
            at += 1
        total = _pairwise_sum(places, values, start, at, first, half)
        return total + _pairwise_sum(places, values, at, stop, first + half, size - half)
    if stop - start > 2:
        lanes = cython.declare(double[8], [0, 0, 0, 0, 0, 0, 0, 0])
        while at < stop and places[at] < first + (size >> 3 << 3):
            lanes[(places[at] - first) & 7] += values[at]
            at += 1
        total = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])
        total += (lanes[4] + lanes[5]) + (lanes[6] + lanes[7])
    while at < stop:
        total += values[at]
        at += 1
    return total


def count_by_level(
    chosen: Longs, overlaps: Doubles, links: Ints, link_count: longlong, floors: Doubles
) -> tuple[arrays.Codes, arrays.Codes, arrays.Floats]:
    """Sort the chosen pairs by the highest of some evenly spaced floors that their IoU reaches.

    Returns the links that have any, each one's count at each level, and each level's summed IoU.
    """
    levels: longlong = floors.shape[0]
    most: longlong = min(link_count, chosen.shape[0])
    slot_of: cython.int[::1] = np.full(link_count, -1, np.int32)
    used_links: cython.int[::1] = np.empty(most, np.int32)
    counts: cython.int[:, ::1] = np.zeros((most, levels), np.int32)
    sums: double[::1] = np.zeros(levels)
    used: longlong = 0
    box: longlong
    with cython.nogil:
        for box in range(chosen.shape[0]):
            pair: longlong = chosen[box]
            if pair < 0 or overlaps[pair] < floors[0]:
                continue
            level: longlong = min(cython.cast(longlong, overlaps[pair] * (levels + 1)), levels - 1)
            level -= overlaps[pair] < floors[level]
            while overlaps[pair] < floors[level]:
                level -= 1
            if slot_of[links[pair]] < 0:
                slot_of[links[pair]] = used
                used_links[used] = links[pair]
                used += 1
            counts[slot_of[links[pair]], level] += 1
            sums[level] += overlaps[pair]
    return np.asarray(used_links)[:used], np.asarray(counts)[:used], np.asarray(sums)


def count_reaching(
    overlaps: Doubles, links: Ints, link_count: longlong, floor: double
) -> arrays.Codes:
    """How many of each link's pairs reach an IoU."""
    counts: cython.int[::1] = np.zeros(link_count, np.int32)
    pair: longlong
    with cython.nogil:
        for pair in range(overlaps.shape[0]):
            counts[links[pair]] += overlaps[pair] >= floor
    return np.asarray(counts)


def follow_tracks(
    true_offsets: Longs,
    predicted_offsets: Longs,
    chosen: Longs,
    partners: Ints,
    overlaps: Doubles,
    true_tracks: Ints,
    predicted_tracks: Ints,
    track_count: longlong,
) -> tuple[int, int, float, arrays.Codes]:
    """The identity switches, the fragments, the matches' summed IoU, and the spans.

    A span is a stretch in which a true track keeps one predicted track, or has none. Its row holds
    the true track, the predicted track or -1, its first and last frame, and its count of boxes.
    """
    spans: cython.int[:, ::1] = np.empty((chosen.shape[0], 5), np.int32)
    open_span: longlong[::1] = np.full(track_count, -1, np.int64)
    last_partner: longlong[::1] = np.full(track_count, -1, np.int64)
    matched_in: longlong[::1] = np.full(track_count, -1, np.int64)
    switches: longlong = 0
    fragments: longlong = 0
    total: double = 0
    span_count: longlong = 0
    turn: longlong = 0  # counts the frames that have boxes on both sides
    previous_frame: longlong = -1  # that has true boxes
    frame: longlong
    box: longlong
    with cython.nogil:
        for frame in range(true_offsets.shape[0] - 1):
            if true_offsets[frame] == true_offsets[frame + 1]:
                continue
            turn += predicted_offsets[frame] < predicted_offsets[frame + 1]
            frame_total: double = 0
            for box in range(true_offsets[frame], true_offsets[frame + 1]):
                track: longlong = true_tracks[box]
                partner: longlong = -1
                if chosen[box] >= 0:
                    partner = predicted_tracks[partners[chosen[box]]]
                    frame_total += overlaps[chosen[box]]
                    if last_partner[track] >= 0:
                        switches += partner != last_partner[track]
                        fragments += matched_in[track] != turn - 1
                    last_partner[track] = partner
                    matched_in[track] = turn
                span: longlong = open_span[track]
                if span < 0 or spans[span, 1] != partner or spans[span, 3] != previous_frame:
                    span = span_count
                    span_count += 1
                    open_span[track] = span
                    spans[span, 0] = track
                    spans[span, 1] = partner
                    spans[span, 2] = frame
                    spans[span, 4] = 0
                spans[span, 3] = frame
                spans[span, 4] += 1
            total += frame_total
            previous_frame = frame
    return switches, fragments, total, np.asarray(spans)[:span_count]
