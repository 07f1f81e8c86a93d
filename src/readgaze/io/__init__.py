"""Reading users' files into a study's tables, and writing tables out."""
