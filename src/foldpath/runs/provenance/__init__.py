"""What a job records about itself: its code, settings, data and log."""
