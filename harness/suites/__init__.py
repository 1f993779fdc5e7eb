"""Finding instances: files, folders, patterns and PyCSP3 models."""
