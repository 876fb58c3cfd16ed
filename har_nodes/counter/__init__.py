"""Object actions on a counter: motion, regions, color gallery and homography."""
