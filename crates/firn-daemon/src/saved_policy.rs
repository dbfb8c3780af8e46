//! The host rules that hold for everyone who uses a profile.

use firn_core::Result;
use firn_core::boundary::HostPolicy;
use firn_core::home::Home;
use firn_os::stored;

pub fn read(home: &Home, profile: &str) -> Result<HostPolicy> {
    stored::read(&home.saved_policy(profile))
}

pub fn write(home: &Home, profile: &str, policy: &HostPolicy) -> Result<()> {
    stored::write(home, &home.saved_policy(profile), policy)
}
