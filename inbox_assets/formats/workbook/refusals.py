"""Why a workbook is not read, in the same words for every format."""

from inbox_assets.errors import BadFile


def macros() -> BadFile:
    return BadFile(
        "macros",
        "The workbook holds macros, so it is refused. Ask the sender to save it as a plain .xlsx.",
    )


def password() -> BadFile:
    return BadFile(
        "password",
        "The workbook is locked with a password. Ask the sender to save it without one; PGP can "
        "protect it on the way.",
    )


def damaged() -> BadFile:
    return BadFile(
        "bad_workbook",
        "The workbook is cut off or damaged. Ask the sender to save it and send it again.",
    )


def damaged_or_sparse() -> BadFile:
    return BadFile(
        "bad_workbook",
        "The workbook is damaged, or has a stray cell far from its table. Ask the sender to clear "
        "what lies outside the table, and to send it again.",
    )
