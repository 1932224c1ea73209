"""The role of each column: target, identifier, group or time."""
