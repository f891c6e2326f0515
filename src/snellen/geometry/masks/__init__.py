"""Binary masks: as files give them, as compact text, and as the edges of their runs."""
