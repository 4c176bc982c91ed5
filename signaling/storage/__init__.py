"""What is kept on disk: the calls' logs, their images and the notes."""
