"""With the networks and a camera, and nothing enrolled or set, no node has anything to complain of."""

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from ros_harness import until

from har_nodes.records import Activity, State


@pytest.mark.parametrize(
    "nodes",
    ["skeleton,object,encoder,motion,fusion", "skeleton,object,encoder,fusion"],
    ids=["all", "no motion"],
)
def test_every_status_is_ok(graph, encoder_weights, person_photo, nodes):
    reports, activities = graph.collect_messages(DiagnosticArray, "diagnostics"), graph.collect(Activity)
    graph.camera("image", [cv2.resize(person_photo, (240, 320))])
    graph.run_nodes(nodes, weights=encoder_weights)
    until(lambda: activities[-1].state >= State.UNKNOWN)

    def complaints():
        """Over longer than the fusion node waits for any input."""
        return {
            each.message
            for report in reports[-8:]
            for each in report.status
            if each.level != DiagnosticStatus.OK
        }

    try:
        until(lambda: len(reports) >= 8 and not complaints(), "eight reports in a row without a complaint")
    finally:
        print(complaints())
    assert {each.name for each in reports[-1].status} == {f"/{name}_node" for name in nodes.split(",")}
