"""Maps of accounts counted by city, over the dots of GeoNames' towns."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kbsparql.evaluation.report.plots import GREY, WIDTH_INCHES

_STRAY_SHARE = 0.02  # on each side, this share of the accounts may lie beyond the frame
_LEAST_DEGREES = 4.0
_DOTS_ACROSS = 260
_SMALLEST_CIRCLE, _ONE_ACCOUNT, _LARGEST_CIRCLE = 8, 25, 900  # square points
_LABELS = 8


class Map:
    """One frame and one scale of circles, so that several maps can be compared."""

    def __init__(self, counts: pl.DataFrame, towns: pl.DataFrame) -> None:
        """`counts` is the study's `by_city`, and `towns` has the `lat` and `lon` of the dots."""
        counts = counts.drop_nulls("lat")
        self._most = int(counts["accounts"].to_numpy().max())
        self._south, self._north = _span(counts, "lat")
        self._west, self._east = _span(counts, "lon")
        self._squeeze = np.cos(np.radians(np.clip((self._south + self._north) / 2, -70, 70)))
        # A frame is widened until it fills the page without being too tall for it.
        lack = (self._north - self._south) * 1.4 / self._squeeze - (self._east - self._west)
        self._west, self._east = self._west - max(lack, 0) / 2, self._east + max(lack, 0) / 2
        self.inside = pl.col("lat").is_between(self._south, self._north) & pl.col("lon").is_between(
            self._west, self._east
        )
        across = (self._east - self._west) / _DOTS_ACROSS
        steps = {"lon": across, "lat": across * self._squeeze}
        grid = ((pl.col(axis) / step).round() * step for axis, step in steps.items())
        self._dots = towns.filter(self.inside).select(grid).unique().sort("lon", "lat")

    def draw(self, figure: Figure, table: pl.DataFrame, *, colour: str) -> None:
        """A circle for each city of a table, as large as its `accounts`."""
        shape = (self._north - self._south) / ((self._east - self._west) * self._squeeze)
        figure.set_figheight(WIDTH_INCHES * shape + 0.5)
        axes = figure.subplots()
        axes.set(xlim=(self._west, self._east), ylim=(self._south, self._north))
        axes.set_aspect(1 / self._squeeze)
        axes.set_axis_off()
        # As a picture, the many dots keep the file small. Circles and names stay vectors.
        axes.scatter(
            self._dots["lon"], self._dots["lat"], 3, "#d0d5db", linewidths=0, rasterized=True
        )

        shown = table.filter(self.inside).sort("accounts", descending=True, maintain_order=True)
        sizes = [self._area(count) for count in shown["accounts"]]
        axes.scatter(
            shown["lon"], shown["lat"], sizes, colour, alpha=0.55, edgecolors=colour, lw=0.6
        )
        self._label(axes, shown)
        middle = int(float(f"{self._most / 4:.1g}")) or 1
        for count in sorted({1, middle, self._most}):
            size = self._area(count)
            axes.scatter([], [], size, "none", edgecolors=GREY, label=f"{count:,} in a city")
        figure.legend(
            loc="outside lower center", ncols=3, borderpad=1, handletextpad=1.5, columnspacing=4
        )

    def _area(self, accounts: int) -> float:
        return max(accounts * min(_LARGEST_CIRCLE / self._most, _ONE_ACCOUNT), _SMALLEST_CIRCLE)

    def _label(self, axes: Axes, cities: pl.DataFrame) -> None:
        """Name the cities with the most accounts, as far as the names stay clear of each other."""
        room = np.array([(self._east - self._west) / 7, (self._north - self._south) / 14])
        named: list[tuple[float, float]] = []
        for name, lon, lat, count in cities["city", "lon", "lat", "accounts"].rows():
            if len(named) < _LABELS and all(
                (abs(np.subtract(spot, (lon, lat))) > room).any() for spot in named
            ):
                named.append((lon, lat))
                size = self._area(count)
                axes.scatter(lon, lat, size, "none", edgecolors="#222222", linewidths=0.8)
                axes.annotate(
                    f"{name.partition(',')[0]} {count:,}",
                    (lon, lat),
                    (0, np.sqrt(size) / 2 + 5),
                    textcoords="offset points",
                    ha="center",
                    bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1},
                )


def _span(counts: pl.DataFrame, axis: str) -> tuple[float, float]:
    """The degrees that hold the bulk of the accounts and all that are not far from it."""
    degrees = np.repeat(counts[axis].to_numpy(), counts["accounts"].to_numpy())
    low, high = np.quantile(degrees, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
    reach = max(high - low, _LEAST_DEGREES) / 4
    near = degrees[(degrees >= low - reach) & (degrees <= high + reach)]
    margin = max(np.ptp(near) * 0.06, (_LEAST_DEGREES - np.ptp(near)) / 2, 0.3)
    return float(near.min() - margin), float(near.max() + margin)
