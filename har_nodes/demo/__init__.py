"""What `har demo` plays and prints."""
