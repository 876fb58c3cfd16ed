"""The pipeline as a library, without ROS: python examples/library_on_video.py kitchen.mp4"""

import sys
from pathlib import Path

from har_nodes.errors import HarError
from har_nodes.fusion.pipeline import replay
from har_nodes.records import Action, Activity, Counter, State


def main(source: Path) -> None:
    said = None
    # Each frame, then all that it caused. Records have the fields of the messages of the same name.
    for record in replay(source):
        if isinstance(record, Activity) and (record.state, record.label, record.posture) != said:
            said = record.state, record.label, record.posture
            line = f"{record.header.stamp_s:5.1f} s  {record.label or record.state.name} {record.posture}"
            if record.state == State.RECOGNIZED:
                line += f", because of {', '.join(evidence.name for evidence in record.evidence[:3])}"
            print(line)
        elif isinstance(record, Counter):
            for thing in record.objects:
                if thing.action in (Action.ADD, Action.MOVE, Action.REMOVE):
                    print(f"{record.header.stamp_s:5.1f} s  {thing.action.name} {thing.name}")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except HarError as error:
        sys.exit(str(error))
