"""What needs TensorFlow and is used by several services. The gateway never imports this."""
