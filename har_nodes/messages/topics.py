"""Our topics, recognized under any namespace."""

from functools import lru_cache

from har_nodes.records import TOPICS


@lru_cache(maxsize=256)
def split_topic(topic: str) -> tuple[str, type | None]:
    """Return the namespace and record type: "/a/har/objects" gives "/a" and Objects; None if not ours."""
    topic = "/" + topic.lstrip("/")
    for record_type, name in TOPICS.items():
        if topic.endswith(f"/{name}"):
            return topic.removesuffix(f"/{name}"), record_type
    return "", None
