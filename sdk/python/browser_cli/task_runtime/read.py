"""A page that was read in a temporary tab."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class ReadResult:
    body: str
    used_fallback_profile: bool = False
    fallback_profile_dir: str | None = None
    fallback_reason: str | None = None
