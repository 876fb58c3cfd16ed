"""What an object on the counter is called."""
