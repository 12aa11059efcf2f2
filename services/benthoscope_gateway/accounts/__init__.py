"""Users, projects, members, passwords and agents."""
