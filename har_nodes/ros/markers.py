"""The message of /har/markers."""

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from har_nodes.records import People, Skeletons
from har_nodes.views.markers import Shape, describe_people

_LIFETIME = Duration(sec=2)


def marker_array(header: Header, people: People, skeletons: Skeletons | None = None) -> MarkerArray:
    """Return markers that replace all earlier ones, and that fade by themselves when no more arrive."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for plain in describe_people(people, skeletons):
        red, green, blue = (value / 255 for value in plain.color)
        marker = Marker(
            header=header,
            ns=plain.namespace,
            id=plain.person_id % 2**31,
            type=getattr(Marker, plain.shape.name),
            color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
            lifetime=_LIFETIME,
            text=plain.text,
        )
        points = [Point(x=x, y=y, z=z) for x, y, z in plain.points_m.tolist()]
        # RViz warns about every part of the scale that a shape does not use.
        if plain.shape == Shape.TEXT_VIEW_FACING:
            marker.pose.position, marker.scale.z = points[0], plain.size_m
        else:
            marker.points, marker.scale.x = points, plain.size_m
        if plain.shape == Shape.SPHERE_LIST:
            marker.scale.y = marker.scale.z = plain.size_m
        markers.append(marker)
    return MarkerArray(markers=markers)
