"""Base classes for tasks that measure their input as they read it."""
