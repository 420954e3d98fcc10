"""The `inbox-assets` program: the command line, in a process that is set up to start quickly."""

import gc
import sys


class _WithoutPandas:
    """Arrow and DuckDB import it wherever it is installed, to ask whether a list is a Series."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("inbox-assets does not use pandas", name=name)


def program() -> None:
    sys.meta_path.insert(0, _WithoutPandas())  # type: ignore[arg-type]
    # Importing Dagster makes a million objects and no garbage.
    gc.set_threshold(100_000, 20, 20)
    from inbox_assets.cli import main

    try:
        main(prog_name="inbox-assets")
    finally:
        gc.freeze()


if __name__ == "__main__":
    program()
