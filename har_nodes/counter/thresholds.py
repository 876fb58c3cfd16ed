"""The thresholds of the counter's decisions. Pixels are those of the reduced picture, about 320 x 240."""

# Shares of a region or of its outline. Every rule takes its share from these four.
BARELY = 0.1
PARTLY = 0.3
MOSTLY = 0.5
NEARLY_ALL = 0.8

# Sizes.
MIN_AREA_PX = 30  # Of a change. Twice that for an object that has no name.
MAX_AREA_SHARE = 0.2  # Of the picture.
MAX_SIZE_RATIO = 8  # Between the areas of one object, near and far or turned.
THICK_PX = 8  # What is thinner may be a fold or a reflection, unless it is known otherwise.
GAP_PX = 5  # What is closer than this belongs together.
RAY_PX = 45  # How far around a change to look for the body that it may be a fold of.

# Shapes.
COMPACT = 0.7  # The share of its convex hull that an object fills.
THICK = 0.65  # The share of its area that may be outline.
SAME_BOX = 0.45  # The overlap of a detection's box with its object's.

# Colors, as `color_distance` and `mismatch`.
ALIKE = 0.2  # Two views of one object: a mismatch of 1.
LOOK_ALIKE = 0.4  # The mismatch to stay under where colors are the only evidence.

# Times.
UNCOVER_S = 0.5  # To see whether a hidden object is still there.
SAME_ACTION_S = 1.5  # What is seen of an object within this time belongs to one action.
LANDING_S = 0.25  # At a low frame rate, one place may come to rest just before the other.
TRAIL_S = 2.0  # Of motion before an object was missed, which leads to whoever carries it.
LIGHT_SETTLES_S = 2.5  # Long enough for the detector to say that a gray patch is an object after all.
SCENERY_SETTLES_S = 20.0
