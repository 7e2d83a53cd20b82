"""When the next sweep for unused results is due. Imports nothing heavy, because an idle sync asks."""

import time

from noesis_assets.resources.store.layout import StoreLayout

_DAY = 24 * 3600


def sweep_is_due(layout: StoreLayout) -> bool:
    mark = layout.sweep_mark
    return not mark.exists() or time.time() - mark.stat().st_mtime > _DAY
