"""Scripted agent journeys through real apps, each judged by the app's own state, then kept and replayed."""
