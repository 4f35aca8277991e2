"""What a gaze-contingent experiment reacts to: regions, boundaries, gates, landing points and the cursor."""
