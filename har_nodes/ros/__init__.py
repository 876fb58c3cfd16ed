"""The nodes, their QoS and diagnostics."""
