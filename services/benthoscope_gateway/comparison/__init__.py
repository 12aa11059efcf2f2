"""Groups of transects, such as sites or years, compared across volumes."""
