"""The `noesis` process."""

import os
import sys

from noesis_assets.cli import main
from noesis_assets.process import tune_process


def run() -> None:
    # Under another locale, such as cron's, the same file would get another name.
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "noesis_assets", *sys.argv[1:]])
    tune_process()
    main()


if __name__ == "__main__":
    run()
