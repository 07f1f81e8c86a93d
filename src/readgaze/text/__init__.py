"""Words: splitting texts, aligning interest areas to words, and lexical properties."""
