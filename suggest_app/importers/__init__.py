"""Reads the files that teams bring into threads, and saves threads from any source as tickets."""
