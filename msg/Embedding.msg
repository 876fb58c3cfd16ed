# One look of the image-text encoder at one person. It describes what they look like, and what they hold.

std_msgs/Header header  # The image's.
uint32 person_id        # The id of their Skeleton. 0: a wide look, at a figure's surroundings or at the floor.
string network          # Vectors compare only within one network.
float32[4] box_px       # Left, top, right, bottom of the crop; for a wide look, of the figure or the floor that it is about.
float32[] vector        # Of length 1.
