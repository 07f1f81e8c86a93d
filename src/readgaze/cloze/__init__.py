"""Cloze studies: collecting responses, cleaning them, and making norms and a corpus."""
