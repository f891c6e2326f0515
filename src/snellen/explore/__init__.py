"""The local web app behind ``snellen explore``. Nothing in it branches on the task."""
