"""What `sayline doctor` checks. A check takes the settings, yields findings, and changes nothing."""
