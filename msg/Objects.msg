# The objects in one image. They stand until the next message.

std_msgs/Header header
DetectedObject[] objects
string[] class_names           # Optional: every class that the detector knows,
float32[] class_probabilities  # and its best score anywhere in the image, however low.
