"""From arguments and YAML files to a trial with typed settings."""
