"""Prefect flows that chain the pipeline's stages and log them to MLflow."""
