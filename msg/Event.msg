uint8 ACTIVITY_STARTED=0
uint8 ACTIVITY_ENDED=1
uint8 RECIPE_STARTED=2
uint8 RECIPE_ENDED=3
uint8 ITEM_MISSING=4

std_msgs/Header header
uint8 kind
string label         # The activity or recipe; empty for a missing item while the recipe is still open.
uint32 person_id     # 0 for recipes and missing items.
float32 duration_s   # Of what ended.
string[] items       # ITEM_MISSING: what to fetch.
string[] candidates  # ITEM_MISSING: the recipes that it may be for.
