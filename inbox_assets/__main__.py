"""The `inbox-assets` program."""

import gc

from inbox_assets.process import tune


def program() -> None:
    tune()
    from inbox_assets.cli import main

    try:
        main(prog_name="inbox-assets")
    finally:
        # The last collection at exit would only take time.
        gc.freeze()


if __name__ == "__main__":
    program()
