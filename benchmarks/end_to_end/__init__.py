"""Every feature, timed through each interface on a small and a large desk. Start with `__main__`."""
