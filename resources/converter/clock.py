"""The worker's time limit. The kernel enforces it, so it also ends native code and orphaned workers."""

import signal

from noesis_assets.config.settings import Limits


def restart_clock(limits: Limits) -> None:
    signal.alarm(limits.seconds)


def stop_clock() -> None:
    signal.alarm(0)
