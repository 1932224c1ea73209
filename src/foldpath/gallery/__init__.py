"""The classic experiments. Each module that is named for a study holds its trial."""
