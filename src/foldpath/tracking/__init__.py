"""Results recorded in MLflow."""
