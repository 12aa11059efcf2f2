"""One module for each format of annotations. `formats.registry` finds every module here."""
