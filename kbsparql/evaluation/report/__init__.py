"""The paper's study on a user's accounts, as one page: its numbers, its plots and its text."""
