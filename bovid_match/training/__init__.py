"""Networks, losses and training loops. The only part of the library that imports torch."""
