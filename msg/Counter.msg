# Everything on the counter.

std_msgs/Header header
bool metric     # A calibration holds, so objects have x_mm and y_mm.
bool suspended  # The camera is moving, so nothing is known about the counter.
CounterObject[] objects
