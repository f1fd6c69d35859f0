"""Plain dataclasses, and exceptions with attributes."""

from dataclasses import dataclass, field

import numpy as np
import pytest

import keelback
from keelback.errors import TypingError


@dataclass(frozen=True)
class Settings:
    rate: float
    steps: int = 3


@dataclass
class Run:
    settings: Settings
    state: np.ndarray
    total: float = 0.0
    best: float | None = None
    log: list = field(default_factory=list)

    def advance(self):
        self.state *= self.settings.rate
        self.total += float(self.state.sum())
        self.best = self.total
        self.log.append(self.total)


def test_changes_reach_the_caller(check):
    def simulate(run, same):
        for _ in range(run.settings.steps):
            run.advance()
        return same.total, run is same, run

    run = Run(Settings(0.5), np.ones(3))
    check(simulate, run, run)


def test_instances_are_made_compared_and_shown(check):
    def make(rate):
        settings = Settings(rate, steps=1)
        run = Run(settings, np.ones(2))
        run.advance()
        print(settings)
        match settings:
            case Settings(rate, 1):
                return run, settings == Settings(rate, 1), {settings: rate}

    check(make, 2.0)


def test_the_same_object_comes_back(njit):
    run = Run(Settings(0.5), np.ones(3), total=0)
    njit(Run.advance)(run)
    assert run.total == 1.5
    assert njit(lambda runs: runs[0].settings)([run]) is run.settings


def test_what_cannot_be_shared_is_refused():
    def thaw(settings):
        settings.rate = 1.0

    with pytest.raises(TypingError, match="`Settings` is immutable"):
        keelback.njit(thaw)(Settings(0.5))
    run = Run(Settings(0.5), np.ones(1))
    with pytest.raises(TypeError, match="dataclass"):
        keelback.typed.List([run])
    run.settings = run
    with pytest.raises(TypingError, match="none may hold itself"):
        keelback.njit(lambda run: run.total)(run)


class SolverError(ValueError):
    def __init__(self, step, residual=1.0):
        super().__init__(f"failed at step {step}")
        self.step = step
        self.residual = residual

    def is_close(self):
        return self.residual < 0.5


class DivergedError(SolverError):
    def __init__(self, step):
        super().__init__(step + 1, 99.0)


def test_handlers_see_the_attributes_of_exceptions(check):
    def solve(n):
        try:
            if n == 0:
                raise SolverError(n, residual=0.25)
            raise DivergedError(n)
        except SolverError as error:
            if n == 2:
                raise
            return error.step, error.residual, error.is_close(), str(error), error.args

    check(solve, 0)
    check(solve, 1)
    assert check(solve, 2).step == 3
