"""Small trials that demonstrate a proved result by computing it."""
