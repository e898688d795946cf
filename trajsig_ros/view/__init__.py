"""The live page: a feed's samples go to an engine, and both write on the board that it shows."""
