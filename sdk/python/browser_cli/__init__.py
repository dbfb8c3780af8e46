"""What a task written for browser-cli 0.1.5 imports, on top of firn."""
