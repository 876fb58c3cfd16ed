# Everyone in one image.

std_msgs/Header header
Activity[] people
