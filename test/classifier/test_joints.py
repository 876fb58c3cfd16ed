import pytest

from har_nodes.body import joint_name
from har_nodes.classifier.features.joints import lacking
from har_nodes.classifier.features.layout import default_features
from har_nodes.errors import HarError
from har_nodes.records import COCO_JOINTS
from har_nodes.research.datasets import cad60, msr

JOINT_SETS = (COCO_JOINTS, cad60.JOINTS, msr.JOINTS)


@pytest.mark.parametrize("name", ["left_hip", "HipLeft", "LEFT_HIP", "LHip", "l_hip", "Left hip", "hip-left"])
def test_trackers_spell_a_joint_in_many_ways(name):
    assert joint_name(name) == "left_hip"


@pytest.mark.parametrize("trained", JOINT_SETS)
@pytest.mark.parametrize("given", JOINT_SETS)
def test_a_model_reads_the_trunk_and_limbs_of_every_common_joint_set(trained, given):
    absent = lacking(default_features(trained, False).joints, given)
    assert all(joint.endswith(("nose", "eye", "ear", "hand", "foot")) for joint in absent)


def test_a_skeleton_of_other_joints_is_refused_with_what_is_needed():
    with pytest.raises(HarError, match=r"cannot read a skeleton of thumb, palm: it needs .*left_wrist"):
        lacking(default_features(COCO_JOINTS, False).joints, ("thumb", "palm"))


def test_one_joint_is_no_pose():
    with pytest.raises(HarError, match="at least two named joints"):
        default_features(("head",), False)
