"""What a call is and how it is stored. No audio, no HTTP."""
