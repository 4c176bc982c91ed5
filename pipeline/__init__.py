"""Sound to turns, and says to sound. Private."""
