"""Warn before moisture condenses on the optics."""

import math


def dew_point(celsius: float, humidity_percent: float) -> float:
    """The temperature at which the air is saturated, by the Magnus formula."""
    gamma = math.log(humidity_percent / 100) + 17.62 * celsius / (243.12 + celsius)
    return 243.12 * gamma / (17.62 - gamma)


def needs_heating(glass_celsius: float, air_celsius: float, humidity_percent: float) -> bool:
    return glass_celsius - dew_point(air_celsius, humidity_percent) < 2
