# The parameters that are most often changed, at their defaults. docs/topics.md lists them all.
#
#   ros2 launch har_nodes har.launch.py params_file:=params.yaml
#   har replay my_bag --params-file params.yaml
#
# `/**` reaches every node, in any namespace. A launch argument wins over this file.
/**:
  ros__parameters:
    # The camera
    camera: ""                 # A preset, such as turtlebot4. Empty: image_topic, or the only color camera.
    image_topic: ""
    depth_topic: ""            # Must be aligned with the color image.
    transport: raw             # `compressed` over Wi-Fi.
    rotation_deg: 0            # 0, 90, 180 or 270: the clockwise turn that makes the picture upright.
    optical_frame: ""          # The frame id of positions, if tf2 does not know the one that they have.
    field_of_view_deg: 60.0    # Used only without camera_info.

    # CPU
    cpu_budget: 1.0            # Cores for all the nodes together.
    pose_rate_hz: 10.0
    pose_size_px: 320          # Raise it to find people farther away.
    object_rate_hz: 3.0        # A third of that while people are in view.
    encoder_rate_hz: 1.0       # Shared by everyone in view.

    # Activities
    model: ""                  # Empty: what `har teach` stored, or the starter.
    min_confidence: 0.0        # Raise it for fewer wrong labels. The starter has its own minimum, about 0.6.
    switch_after_s: 0.7        # Raise it for steadier, later labels.

    # Recipes
    recipes: ""                # Your recipe book. Empty: the four bundled recipes.
    counter_camera: ""         # The color topic of a second camera above the counter.
    counter_fixed: false       # true if that camera is not on the robot.
    recipe_min_confidence: 0.1      # Raise it for fewer false recipes, and more missed ones.
    recipe_missing_confidence: 0.3  # Lower it to hear of missing items sooner.
