"""The parts of bench/costs."""
