"""A volume's videos: their frames, their files and their excluded stretches."""
