"""Trials of firn in a developer's loop, on one shop that is written in React, Vue and Svelte."""
