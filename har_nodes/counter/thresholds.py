"""The thresholds of the counter's decisions. Pixels are those of the reduced picture, about 320 x 240."""

# Shares of a region or of its outline. Every rule takes its share from these four.
BARELY = 0.1
PARTLY = 0.3
MOSTLY = 0.5
NEARLY_ALL = 0.8

# Sizes.
MIN_AREA_PX = 30  # Of a change. Twice that for an object that has no name.
MIN_PACKAGE_PX = 500  # Of what the encoder can name.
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
SKELETONS_LAST_S = 1.0
OBJECTS_LAST_S = 2.5

# The encoder's looks.
MAX_STOCK_LOOKS = 12  # At what stood there from the start, in one pose of the camera.
MAX_WAIT_S = 5.0  # Then an action is reported without its name, which follows when the look is done.
EXCHANGE_DISTANCE = 0.5  # Between embeddings. Two views of one carton are about 0.42 apart.

# Motion, in 8-bit levels at half size.
MEMORY_S = 0.23  # The mixture's time constant: a new color is the background once it has held for two frames.
REST_S = 0.13
JUST_RESTED_S = 0.4
MIN_STEP = 10  # From one frame to the next,
MAX_SPECKS_PX = 6  # in more pixels than this.
MIN_CHANGE = 14  # From the still scene.
MIN_COARSE_AREA_PX = 36  # Grown by two pixels, a little less than the smallest object.

# Light, in 8-bit levels or as logarithms of brightness.
DARK, NEARLY_BLACK, CLIPPED = 20, 8, 250
WHITE = 200  # A dim camera's picture is brightened until its brightest spots reach this,
BOOST_STEP = 0.2  # in steps of at least this.
MAX_SHADE = 2.4  # A shadow or a lamp changes brightness by at most this factor.
MAX_SOFT_SHADE = 0.7  # What is smooth and no deeper than this is divided out as light.
MAX_NEW_PATTERN = 0.2  # The share of a shadow that may have new edges.

# Changes of the still scene, and the survey of what stands in it.
MIN_TINT = 11.0
MIN_EDGE = 0.16
OUTLINE, FAINT_OUTLINE = 0.25, 0.15  # Shares of an outline whose edges show a going, and a coming.
MIN_RIM = 12
MIN_CONTRAST = 18
OTHER_SURFACE = 40
MIN_MOVE_PX = 1.5

# Moves of the camera.
MIN_SPEED_M_S, MIN_TURN_RAD_S = 0.01, 0.02
MIN_TREMOR_PX, MAX_TREMOR_PX = 0.3, 2.5  # Between these, the picture is steadied.
MIN_CORNERS = 8
MAX_ERROR_PX, MAX_CORNER_ERROR = 0.7, 10  # Of a corner that stayed: in its place, and in its pixels.
WORN = 0.7  # With a smaller share of them in sight, corners are picked anew.
MIN_PATTERN = 1.5  # Of a cell that says anything about the camera.
GOOD_FIT, BETTER_FIT = 0.6, 0.7  # A cell's unexplained share, and that over the other explanation's.
LOST_S = 1.0
