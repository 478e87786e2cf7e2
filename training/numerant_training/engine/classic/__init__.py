"""The historical methods, which plug in to the network and the fit loop."""
