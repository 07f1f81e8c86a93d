"""The networks. Only this package imports PyTorch, and only when one of them is used."""
