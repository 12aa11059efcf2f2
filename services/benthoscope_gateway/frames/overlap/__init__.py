"""Which frames overlap, and which part of the seabed each one owns."""
