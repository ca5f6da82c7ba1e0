"""Prefect flows over the pipeline: the only code that imports Prefect."""
