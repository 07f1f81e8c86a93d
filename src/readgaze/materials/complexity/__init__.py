"""Which of two sentences is the complex one, and how complex one is. Leal et al. (2022), section 5."""
