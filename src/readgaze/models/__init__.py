"""Features and estimators, one module per model, behind the interface in `base`."""
