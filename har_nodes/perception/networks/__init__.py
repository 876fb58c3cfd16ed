"""The networks: their files, their export, and the runtimes that run them."""
