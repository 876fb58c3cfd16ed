"""A bag that `har play` loops and pauses, under simulated time."""

import itertools
import signal

from bag_writing import write_bag
from ros_harness import HAR, more, until

from har_nodes.recordings.sources import read_source
from har_nodes.records import Activity, State
from har_nodes.storage import BUNDLED


def test_second_pass_agrees_with_the_first_and_a_pause_is_no_input_on_the_bag_s_clock(graph, tmp_path):
    records = [record for record in read_source(BUNDLED / "demo.jsonl.gz") if 3 < record.header.stamp_s < 7]
    bag = write_bag(tmp_path / "bag", records, storage="mcap")
    activities = graph.collect(Activity)
    graph.run_nodes("fusion", use_sim_time="true")
    player = graph.start(*HAR, "play", bag, "--loop", "--speed", 2)

    def passes():
        answers = [activity for activity in activities if activity.state != State.NO_INPUT]
        stamps_ns = [answer.header.stamp_ns for answer in answers]
        starts = [0] + [n for n in range(1, len(answers)) if stamps_ns[n] < stamps_ns[n - 1]]
        return [
            {a.header.stamp_ns: (a.state, a.label, a.posture) for a in answers[start:end]}
            for start, end in itertools.pairwise(starts)
        ]

    def agreement():
        first, second = passes()[-2], passes()[-1]
        return sum(second.get(stamp_ns) == verdict for stamp_ns, verdict in first.items()) / len(first)

    until(lambda: agreement() >= 0.95, "two passes that agree")  # A busy machine drops frames from some.
    assert len(set(passes()[-1].values())) > 1

    player.process.send_signal(signal.SIGSTOP)
    until(lambda: activities[-1].state == State.NO_INPUT)
    (paused,) = more(activities)
    assert paused.state == State.NO_INPUT
    assert 3 < paused.header.stamp_s < 7
    player.process.send_signal(signal.SIGCONT)
    until(lambda: activities[-1].state >= State.UNKNOWN)
    assert player.interrupt() == 0
