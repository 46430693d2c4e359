"""From a graph to the engine. Shapes alone decide each choice, so results repeat."""
