"""The commands that exchange volumes with BIIGLE and SQUIDLE+."""
