"""The pages. Each module declares its own with `@page`, and is found by itself."""
