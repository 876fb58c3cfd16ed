"""What `har explain` prints."""

from collections.abc import Mapping, Sequence

from har_nodes.classifier.importance import Importance, Share
from har_nodes.classifier.model import Model
from har_nodes.views.summary import printable

MOST_SHARES, MOST_AGAINST = 5, 2
NO_WEIGHT = "no weight"
_BAR_WIDTH = 30


def model_facts(model: Model, importance: Importance) -> dict[str, str]:
    """Return the headline rows, which the page shows too."""
    features, head = model.features, model.activity
    return {
        "Features": f"{features.kind}: {features.size} values in {len(features.groups)} groups",
        "Lambda": f"{head.lambda1:.3g} for joints, {head.lambda2:.3g} for objects",
        "Blocks used": f"{(importance.norms > 0).sum()} of {importance.norms.size}",
        "Weight by kind": ", ".join(map(_words, importance.attribute_shares())) or NO_WEIGHT,
    }


def explanation(model: Model) -> str:
    activities = Importance(model.features, model.activity)
    tables = {
        "Model (percentages are shares of block norms)": model_facts(model, activities),
        "What matters to each activity": _cue_rows(activities),
        "What each activity's embedding is nearest to": phrase_rows(activities),
        "What each object says, after its share of all weight": _object_rows(activities),
        "Joints, over all activities": _joint_rows(activities),
    }
    return "\n\n".join(_table(title, rows) for title, rows in tables.items() if rows)


def _cue_rows(importance: Importance) -> dict[str, str]:
    return {label: _listed(importance.cues(label)) for label in importance.labels}


def phrase_rows(importance: Importance) -> dict[str, str]:
    rows = {label: "; ".join(importance.nearest_phrases(label)) for label in importance.labels}
    return {label: text for label, text in rows.items() if text}


def _object_rows(importance: Importance) -> dict[str, str]:
    shares = importance.object_shares()
    rows = {name: f"{share:5.1%}  {_listed(importance.says(name))}" for name, share, _ in shares}
    return rows | {name: NO_WEIGHT for name in importance.objects if name not in rows}


def _joint_rows(importance: Importance) -> dict[str, str]:
    shares = importance.joint_shares()
    rows = {
        name: f"{share:5.1%} {'#' * round(_BAR_WIDTH * share / shares[0].share)}" for name, share, _ in shares
    }
    return rows | {name: NO_WEIGHT for name in importance.joints if name not in rows}


def _listed(shares: Sequence[Share]) -> str:
    """Return "cup 40%, arm 30%; against: phone 10%"."""
    favoring = [_words(one) for one in shares if not one.against][:MOST_SHARES]
    opposing = [_words(one) for one in shares if one.against][:MOST_AGAINST]
    halves = ", ".join(favoring), f"against: {', '.join(opposing)}" if opposing else ""
    return "; ".join(filter(None, halves)) or NO_WEIGHT


def _words(one: Share) -> str:
    return f"{one.name} {percent(one.share)}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def _table(title: str, rows: Mapping[str, str]) -> str:
    width = max(map(len, rows))
    return "\n".join([title, *(printable(f"  {name:{width}}  {text}") for name, text in rows.items())])
