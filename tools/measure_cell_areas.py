"""Measure the area that surface-distance gives each pattern of 2 x 2 x 2 voxels.

    python -m tools.measure_cell_areas

A flat piece of surface has the area |n * f|, where n is its normal and f holds the areas of a
voxel's three faces. So each pattern's area, as the spacing varies, is a sum of a few such terms.
Running the reference at many spacings shows how much of each term a pattern has.
"""

import itertools
import math

import numpy as np
from surface_distance.lookup_tables import create_table_neighbour_code_to_surface_area

from snellen.geometry.surfaces.distances import CELL_AREAS, slanted_areas

HEADER = """\
The surface in each pattern of 2 x 2 x 2 voxels, as measured from surface-distance 0.1 (DeepMind,
Apache-2.0) by tools/measure_cell_areas.py. The first three rows hold a normal in each column. Then
comes a row for each pattern, with how many eighths of each normal's area it has."""


def main() -> None:
    triples = itertools.product(range(4), repeat=3)
    normals = np.array([triple for triple in triples if math.gcd(*triple) == 1])
    spacings = np.exp(np.random.default_rng(0).uniform(-3, 3, (2000, 3)))
    terms = np.array([slanted_areas(normals, spacing) for spacing in spacings])
    areas = np.array([create_table_neighbour_code_to_surface_area(each) for each in spacings])
    eighths = np.linalg.lstsq(terms, areas, rcond=None)[0].T * 8
    if abs(eighths - eighths.round()).max() > 1e-3:
        raise SystemExit("The areas are not whole eighths of these normals' areas.")
    is_used = eighths.round().any(axis=0)
    table = np.vstack([normals.T, eighths.round()])[:, is_used].astype(int)
    np.savetxt(CELL_AREAS, table, "%d", header=HEADER)


if __name__ == "__main__":
    main()
