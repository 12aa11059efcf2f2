"""The simulated reviewer, and the reports of simulations and parameter searches."""
