"""Records to and from message-shaped objects, live or from a bag, and image decoding."""
