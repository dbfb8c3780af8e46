//! The built binary against a real browser. Every test has its own home, daemon and loopback site.

mod gauntlet;
mod support;
