"""A study's materials: text metrics, choosing paragraphs, and sentence complexity."""
