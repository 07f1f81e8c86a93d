"""The web application that collects responses, and the folder that it keeps them in."""
