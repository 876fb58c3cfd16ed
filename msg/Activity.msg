# What one person is doing.

uint8 NO_INPUT=0    # state: no images arrive.
uint8 NO_PERSON=1
uint8 UNKNOWN=2     # Someone is there, and does nothing that the model is sure of.
uint8 RECOGNIZED=3

uint8 NONE=0        # position_source
uint8 BODY_SIZE=1   # A rough range from how large the person looks.
uint8 DEPTH=2

std_msgs/Header header        # The source image's; the node's clock for NO_INPUT.
uint8 state
string label                  # Empty unless RECOGNIZED.
float32 confidence            # The belief that `label` is right; 0 without one.
string posture                # standing, walking, sitting, bending, lying, or empty when unsure.
uint32 person_id              # 0 for nobody.
string[] labels
float32[] probabilities       # One for each of `labels`.
float32[4] box_px             # Left, top, right, bottom.
float32 bearing_rad           # From the optical axis, positive to the camera's left.
geometry_msgs/Point position  # Meters in the optical frame; NaN when the source is NONE.
uint8 position_source
Evidence[] evidence           # The cues that decided it, strongest first.
string recipe                 # Empty when none is being made.
float32 recipe_confidence
