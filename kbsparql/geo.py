"""Distances on the globe."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS_MILES = 3958.7613
NEAR_MILES = 100.0
"""An answer counts as right within this distance, as in the paper."""


def miles(
    lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike
) -> NDArray[np.float64]:
    """Great-circle distances between points given in degrees. The arguments broadcast."""
    north1, east1, north2, east2 = (np.radians(x) for x in (lat1, lon1, lat2, lon2))
    haversine = (
        np.sin((north2 - north1) / 2) ** 2
        + np.cos(north1) * np.cos(north2) * np.sin((east2 - east1) / 2) ** 2
    )
    return np.asarray(2 * EARTH_RADIUS_MILES * np.arcsin(np.sqrt(np.minimum(haversine, 1.0))))
