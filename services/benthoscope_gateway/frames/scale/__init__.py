"""Each frame's scale, from laser dots, heights and the tilt of its camera."""
