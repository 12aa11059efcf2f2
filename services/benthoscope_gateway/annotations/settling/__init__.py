"""The rules by which verdicts decide a region, its track and its duplicates."""
