"""What the nodes will manage on this computer, from the CPU time of one run of each network."""

import math

from har_nodes.doctor.findings import Finding, judge
from har_nodes.fusion.stages.stage import BUDGET_SHARES
from har_nodes.perception.embeddings import EncoderSettings
from har_nodes.perception.objects import ObjectSettings
from har_nodes.perception.skeletons import SkeletonSettings

_FRAMES_SHARE = 1 - sum(BUDGET_SHARES.values())
_SLOW_LOOK_S = 2.0
_SLOW_POSE_HZ = 2.0


def capacity(pose_s: float, objects_s: float, look_s: float, cpu_budget: float) -> Finding:
    """The rates are the least for one person who moves fast. `look_s` is 0 without the encoder."""
    pose_hz, object_hz = SkeletonSettings().pose_rate_hz, ObjectSettings().rate_beside_people_hz
    look_period_s = 1 / EncoderSettings().encoder_rate_hz
    cores = pose_s * pose_hz + objects_s * object_hz + look_s / look_period_s
    costs_s = {"pose": pose_s, "objects": objects_s, "a look": look_s}
    told = ", ".join(f"{name} {1000 * cost_s:.0f} ms" for name, cost_s in costs_s.items() if cost_s)
    told += f": {cores:.2f} cores at full rate"
    look_period_s = max(look_period_s, look_s, look_s / (BUDGET_SHARES["encoder"] * cpu_budget))
    # The pose network asks first, so it gets what the others leave.
    left = (1 - _FRAMES_SHARE - BUDGET_SHARES["detect"]) * cpu_budget - look_s / look_period_s
    if cores <= (1 - _FRAMES_SHARE) * cpu_budget and look_period_s <= _SLOW_LOOK_S:
        return judge("CPU", "", f"{told}, which cpu_budget {cpu_budget:g} allows")
    pose_hz = min(pose_hz, left / pose_s)
    told += f". Within cpu_budget {cpu_budget:g}: about {pose_hz:.1f} poses a second"
    told += f", and a look every {look_period_s:.1f} s" if look_s else ""
    fix = ""
    if look_period_s > _SLOW_LOOK_S:
        needed = math.ceil(round(10 * look_s / _SLOW_LOOK_S / BUDGET_SHARES["encoder"], 6)) / 10
        raising = f"Raise cpu_budget to {needed:g}, or move" if look_s < _SLOW_LOOK_S else "Move"
        fix = (
            f"Short activities will be missed. {raising} the encoder to a laptop: launch with "
            "nodes:=skeleton,object,motion,fusion here, and nodes:=encoder transport:=compressed there"
        )
    elif pose_hz < _SLOW_POSE_HZ:
        fix = "Quick movements will be missed. Raise cpu_budget, lower pose_size_px, or use a laptop"
    return judge("CPU", fix and f"{told}. {fix}", told)
