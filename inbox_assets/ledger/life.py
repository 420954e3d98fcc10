"""A delivery's life: the named steps from state to state. No state changes in any other way."""

from enum import Enum, StrEnum


class State(StrEnum):
    PENDING = "pending"
    DOWNLOADING = "downloading"
    PARSING = "parsing"
    DELIVERING = "delivering"
    FINISHED = "finished"
    FAILED = "failed"
    QUARANTINED = "quarantined"
    SKIPPED = "skipped"
    WITHDRAWN = "withdrawn"


_AT_WORK = (State.DOWNLOADING, State.PARSING)
_UNDECIDED = (State.PENDING, State.FAILED, *_AT_WORK)


class Step(Enum):
    """From any of some states, to one."""

    BEGIN = _UNDECIDED, State.PARSING
    DOWNLOAD = _AT_WORK, State.DOWNLOADING
    FAIL = _UNDECIDED, State.FAILED
    VANISH = _AT_WORK, State.WITHDRAWN
    DECIDE = (State.PARSING,), State.DELIVERING
    FINISH = (State.DELIVERING,), State.FINISHED
    QUARANTINE = (State.DELIVERING,), State.QUARANTINED
    SKIP = (State.DELIVERING,), State.SKIPPED
    REPLAY = (State.QUARANTINED, State.SKIPPED), State.PENDING
    WITHDRAW = (State.FINISHED, State.QUARANTINED), State.WITHDRAWN
    REINSTATE = (State.WITHDRAWN,), State.FINISHED


LAST_STEP = {step.value[1]: step for step in (Step.FINISH, Step.QUARANTINE, Step.SKIP)}
"""By a decision's result."""


def after(step: Step, state: State) -> State:
    sources, target = step.value
    if state not in sources:
        raise RuntimeError(f"a delivery that is {state} cannot {step.name.lower()}")
    return State(target)
