"""Pictures of games as a seat sees them, in coloured characters, apart from any display."""
