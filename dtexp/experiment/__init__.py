"""From a configuration to a logged run: config → data → folds → fit → scores → result."""
