"""From fixations to words, and from there to reading measures."""
