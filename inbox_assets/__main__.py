"""The `inbox-assets` program."""

import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def program() -> None:
    # A command's imports alone would set off several collections, and they leave no garbage.
    gc.set_threshold(1_000_000)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # glibc would hand each batch's buffers back to the system, and fault them in again.
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)
    from inbox_assets.cli import main

    try:
        main(prog_name="inbox-assets")
    finally:
        # The last collection at exit would only take time.
        gc.freeze()


if __name__ == "__main__":
    program()
