uint8 UNDETERMINED=0  # Hidden, or being handled.
uint8 UNCHANGED=1
uint8 ADD=2           # ADD, MOVE and REMOVE appear once, in the message that finds them.
uint8 MOVE=3
uint8 REMOVE=4

uint32 id
string name        # Empty until the object can be named.
float32 x_mm       # From the counter's lower left corner; NaN unless Counter.metric.
float32 y_mm
uint8 action
float32[4] box_px  # Left, top, right, bottom.
