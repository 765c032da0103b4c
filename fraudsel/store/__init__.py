"""Run and project folders: their formats, their migrations, and model files that are safe to open."""
