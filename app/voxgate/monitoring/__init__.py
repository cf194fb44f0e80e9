"""What an operator sees: metrics and logs."""

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""Where workers keep their figures. prometheus_client reads it once, when it is imported."""
