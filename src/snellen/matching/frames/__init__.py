"""Match the boxes of a video frame by frame, holding only the pairs that overlap."""
