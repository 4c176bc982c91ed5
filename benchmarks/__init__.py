"""A scripted caller and the measurements. They use only the public routes. Private."""
