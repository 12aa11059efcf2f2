"""A small stand-in for TensorFlow Serving that speaks its gRPC API, for use without containers."""
