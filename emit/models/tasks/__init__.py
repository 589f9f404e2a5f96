"""A task owns the inputs, the head's size, the loss and the steps of the architectures that serve it."""
