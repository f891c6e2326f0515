"""Match predictions to objects, and trace precision and recall. It knows no task.

In the order of use:

- ``shapes``: one class for each kind of shape;
- ``instances``: ``Objects`` and ``Predictions``, which are shapes with an image and a class;
- ``conversion``: from what a reader returns to those two;
- ``screening``: what is set aside before matching, as LVIS does;
- ``greedy``: matching, in all ``lanes`` at once;
- ``precision_recall``: curves, and what follows from them.
"""
