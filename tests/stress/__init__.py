"""Long trials of the promise never to harm a target. scripts/stress runs them."""
