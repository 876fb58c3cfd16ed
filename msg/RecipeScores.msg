std_msgs/Header header
string recipe        # Empty when none is being made.
float32 confidence
string[] candidates  # The recipes that still fit what was handled.
string[] missing     # What to fetch for the recipe or its candidates.
RecipeScore[] scores
