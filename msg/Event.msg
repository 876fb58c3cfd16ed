uint8 ACTIVITY_STARTED=0
uint8 ACTIVITY_ENDED=1
uint8 RECIPE_STARTED=2
uint8 RECIPE_ENDED=3
uint8 ITEM_MISSING=4
uint8 PERSON_ENTERED=5
uint8 PERSON_LEFT=6  # Out of view, for whatever reason. Every entry gets one.
uint8 PERSON_DOWN=7  # Someone is on the floor. This is no medical device.
uint8 PERSON_UP=8    # They were seen to get up. Whoever is still down when the view is lost gets none.

std_msgs/Header header
uint8 kind
string label         # The activity or recipe; empty for a missing item while the recipe is still open.
                     # PERSON_DOWN and PERSON_UP: `fall` if they were seen to fall, else `on_floor`.
uint32 person_id     # 0 for recipes and missing items.
float32 duration_s   # Of what ended.
string[] items       # ITEM_MISSING: what to fetch.
string[] candidates  # ITEM_MISSING: the recipes that it may be for.
