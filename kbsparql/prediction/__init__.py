"""From an account's profile to ranked cities."""
