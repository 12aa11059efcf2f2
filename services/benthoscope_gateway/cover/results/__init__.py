"""The cover of a survey, its transects and its images."""
