"""Public data sets, benchmark protocols and the starter's build. No node imports this."""
