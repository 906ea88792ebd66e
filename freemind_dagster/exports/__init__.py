"""Results taken out of the home: to a file, or to MLflow."""
