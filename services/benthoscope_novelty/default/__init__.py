"""The default method of Stage I: a linear background model, over an image pyramid."""
