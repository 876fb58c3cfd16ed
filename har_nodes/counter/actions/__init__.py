"""From changes of the still scene to the objects on the counter and their actions."""
