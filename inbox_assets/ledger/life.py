"""A delivery's life: the named steps from state to state. No state changes in any other way."""

from enum import Enum, StrEnum, auto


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


class Step(Enum):
    BEGIN = auto()
    DOWNLOAD = auto()
    FAIL = auto()
    VANISH = auto()
    DECIDE = auto()
    FINISH = auto()
    QUARANTINE = auto()
    SKIP = auto()
    REPLAY = auto()
    WITHDRAW = auto()
    REINSTATE = auto()


_AT_WORK = {State.DOWNLOADING, State.PARSING}
_UNDECIDED = {State.PENDING, State.FAILED, *_AT_WORK}
_STEPS: dict[Step, tuple[set[State], State]] = {
    Step.BEGIN: (_UNDECIDED, State.PARSING),
    Step.DOWNLOAD: (_AT_WORK, State.DOWNLOADING),
    Step.FAIL: (_UNDECIDED, State.FAILED),
    Step.VANISH: (_AT_WORK, State.WITHDRAWN),
    Step.DECIDE: ({State.PARSING}, State.DELIVERING),
    Step.FINISH: ({State.DELIVERING}, State.FINISHED),
    Step.QUARANTINE: ({State.DELIVERING}, State.QUARANTINED),
    Step.SKIP: ({State.DELIVERING}, State.SKIPPED),
    Step.REPLAY: ({State.QUARANTINED, State.SKIPPED}, State.PENDING),
    Step.WITHDRAW: ({State.FINISHED, State.QUARANTINED}, State.WITHDRAWN),
    Step.REINSTATE: ({State.WITHDRAWN}, State.FINISHED),
}
LAST_STEP = {_STEPS[step][1]: step for step in (Step.FINISH, Step.QUARANTINE, Step.SKIP)}
"""By a decision's result."""


def after(step: Step, state: State) -> State:
    sources, target = _STEPS[step]
    if state not in sources:
        raise RuntimeError(f"a delivery that is {state} cannot {step.name.lower()}")
    return target
