"""Match predictions to objects, and trace precision and recall. It knows no task."""
