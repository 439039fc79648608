"""Say which city a social-media account's posts point to, and why."""
