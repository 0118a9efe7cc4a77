"""Each setting's type, default and range, stated once.

Nothing here imports numpy, so a configuration is checked before any heavy import.
"""
