"""y as people hold it, to what the network is to learn."""
