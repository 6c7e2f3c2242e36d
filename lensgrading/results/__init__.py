"""The ranked table and its exports."""
