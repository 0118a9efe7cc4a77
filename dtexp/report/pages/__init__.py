"""Pages, each of which is one file that needs no other."""
