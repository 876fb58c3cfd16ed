"""The build of the bundled posture model."""
