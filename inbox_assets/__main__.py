"""The `inbox-assets` program."""

import gc


def program() -> None:
    # A command's imports alone would set off several collections, and they leave no garbage.
    gc.set_threshold(1_000_000)
    from inbox_assets.cli import main

    try:
        main(prog_name="inbox-assets")
    finally:
        # The last collection at exit would only take time.
        gc.freeze()


if __name__ == "__main__":
    program()
