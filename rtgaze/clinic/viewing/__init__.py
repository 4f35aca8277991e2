"""Free viewing of video clips, beside controls who saw the same ones (Gestefeld et al. 2021)."""
