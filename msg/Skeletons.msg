# Everyone in one image. Any tracker may publish this, with its own joint set.

std_msgs/Header header
uint32 image_width
uint32 image_height
string[] joint_names
string network        # Identifies the network that gave `appearance`; empty without it.
Skeleton[] skeletons
