"""Trees as conditions, rules and programs."""
