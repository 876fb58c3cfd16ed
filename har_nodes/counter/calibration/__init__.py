"""From the camera's pixels to millimeters on the counter."""
