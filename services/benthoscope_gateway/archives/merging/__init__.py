"""Writing an archive's records into the database, and merging them with those that are here."""
