"""`cpu_budget` on a made-up clock, on which each piece of work costs what the test says."""

import pytest

from har_nodes.fusion.stages.stage import BUDGET_SHARES
from har_nodes.ros import budget
from har_nodes.ros.budget import Budget, SlowJobs

SECONDS, CAMERA_HZ = 200, 30
RATES_HZ = {"pose": 10, "detect": 3}


class Computer:
    def __init__(self):
        self.wall_s = self.cpu_s = 0.0

    def monotonic(self):
        return self.wall_s

    def process_time(self):
        return self.cpu_s

    def spend(self, cost_s):
        self.wall_s, self.cpu_s = self.wall_s + cost_s, self.cpu_s + cost_s


@pytest.fixture
def computer(monkeypatch):
    monkeypatch.setattr(budget, "time", computer := Computer())
    return computer


def rates_hz(computer, cores, frame_s, network_s):
    limit, runs = Budget(SlowJobs(lambda: cores), lambda: cores, 1.0), dict.fromkeys(("frames", *RATES_HZ), 0)
    ran_s, frame = dict.fromkeys(RATES_HZ, -1.0), 0
    while computer.wall_s < SECONDS:
        runs["frames"] += 1
        arrived_s = computer.wall_s
        computer.spend(frame_s)
        for task, rate_hz in RATES_HZ.items():
            if limit.affords(task, runs[task] * network_s) and arrived_s - ran_s[task] > 0.95 / rate_hz:
                runs[task], ran_s[task] = runs[task] + 1, arrived_s
                computer.spend(network_s)
        computer.wall_s += limit.rest_s()
        frame = max(frame + 1, int(computer.wall_s * CAMERA_HZ))
        computer.wall_s = max(computer.wall_s, frame / CAMERA_HZ)
    return {name: count / SECONDS for name, count in runs.items()}


def test_ample_budget_holds_nothing_back(computer):
    assert rates_hz(computer, 1.0, 0.003, 0.01) == pytest.approx({"frames": 30, **RATES_HZ}, rel=0.01)


def test_crowd_on_a_quarter_core_slows_the_networks_and_not_the_answers(computer):
    rates = rates_hz(computer, 0.25, 0.004, 0.025)
    assert rates["frames"] > 29
    assert 2 < rates["pose"] < 6
    assert computer.cpu_s / SECONDS == pytest.approx(0.25, rel=0.02)


def test_when_frames_must_be_skipped_each_network_keeps_its_share(computer):
    rates = rates_hz(computer, 0.05, 0.004, 0.012)
    assert computer.cpu_s / SECONDS == pytest.approx(0.05, rel=0.02)
    for task in RATES_HZ:
        assert rates[task] * 0.012 == pytest.approx(0.05 * BUDGET_SHARES[task], rel=0.15)


def test_looks_at_people_come_first_but_leave_the_counter_every_fourth_turn(computer):
    jobs, turns = SlowJobs(lambda: 1.0), []
    jobs.is_free(urgent=True)
    jobs.submit(lambda: None, urgent=True)
    for _ in range(8):
        jobs._idle = True
        urgent = next(urgent for urgent in (False, True) if jobs.is_free(urgent))
        jobs.submit(lambda: None, urgent)
        turns.append("person" if urgent else "counter")
    assert turns == ["person", "person", "counter", "person"] * 2


def test_counter_gets_every_turn_that_people_do_not_need(computer):
    jobs = SlowJobs(lambda: 1.0)
    assert jobs.is_free(urgent=False)
    assert jobs.is_free(urgent=True)
    assert jobs.is_free(urgent=False)


@pytest.mark.parametrize(("cores", "repeats"), [(0.25, True), (0.05, False)])
def test_answers_are_repeated_only_where_that_takes_little_from_the_networks(computer, cores, repeats):
    limit = Budget(SlowJobs(lambda: cores), lambda: cores, 1.0)
    limit.note_repeat(0.001)
    assert limit.affords_repeats == repeats
