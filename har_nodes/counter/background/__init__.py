"""The still scene, and what differs from it: motion, light, and moves of the camera."""
