"""The 58 text metrics of RastrOS, from a dependency parse."""
