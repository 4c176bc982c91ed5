"""The model that finds a question's answer among facts."""
