# One person. Joint arrays follow Skeletons.joint_names.

uint8 NONE=0
uint8 BODY_SIZE=1
uint8 DEPTH=2

uint32 id                    # Stays the same while this person is in view. From 1.
float32 confidence           # 0 while the pose network misses someone whose pixels are still there.
float32[4] box_px            # Left, top, right, bottom.
float32[] joints_px          # x, y for each joint.
float32[] joints_m           # x, y, z for each joint in the optical frame; NaN in holes, empty without depth.
float32[] joint_confidences  # 0 to 1. A joint under 0.5 counts as unseen.
float32 bearing_rad          # From the optical axis, positive to the camera's left.
float32[3] position_m        # The torso in the optical frame; NaN when the source is NONE.
uint8 position_source
float32[] appearance         # Optional: inner features of Skeletons.network, averaged over hands, head and body.
