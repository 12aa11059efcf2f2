"""The library that all Benthoscope services share. Only `serving` imports TensorFlow."""
