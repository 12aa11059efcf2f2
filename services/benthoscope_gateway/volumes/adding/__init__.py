"""Adding files to a volume, from a folder, a bucket or an upload."""
