"""The queue that decides which regions a reviewer sees next."""
