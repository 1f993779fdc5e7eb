"""The parts of the two studies that count checks under the `classic` profile."""
