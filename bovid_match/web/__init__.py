"""The web app and its JSON API: it parses, calls the library and answers."""
