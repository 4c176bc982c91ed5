"""The transport over WebRTC, and how its two ends find each other."""
