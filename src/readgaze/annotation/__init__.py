"""Linguistic features for the words on the screen. spaCy and PyTorch are imported only once there is work for them."""
