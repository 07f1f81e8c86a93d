"""What the published models are given. Nothing here sees an outcome, or looks beyond one reading and its text."""
