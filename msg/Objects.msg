# The objects in one image. They stand until the next message.

std_msgs/Header header
DetectedObject[] objects
