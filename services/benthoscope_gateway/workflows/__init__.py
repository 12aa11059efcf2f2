"""Long work as durable workflows, one batch of images a step."""
