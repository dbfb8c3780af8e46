//! Which addresses are not the public internet's.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const LINK_LOCAL_OR_METADATA: &[&str] = &[
    "169.254.0.0/16",
    "fe80::/10",
    "100.100.100.200",
    "168.63.129.16",
    "192.0.0.192",
    "fd00:ec2::254",
    "fd20:ce::254",
];
const METADATA_NAMES: &[&str] = &["metadata.google.internal", "metadata.goog", "instance-data.ec2.internal"];
const PRIVATE: &[&str] = &[
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "224.0.0.0/3",
    "::/127",
    "64:ff9b:1::/48",
    "fc00::/7",
    "fec0::/10",
    "ff00::/8",
];

/// A CIDR range as an IPv6 address and prefix length. IPv4 addresses are mapped into IPv6.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Network(u128, u32);

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

impl Network {
    pub fn of(address: IpAddr) -> Self {
        Self(bits(address), 128)
    }

    /// Parses an address, optionally followed by `/LENGTH`.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((address, length)) = text.split_once('/') else { return text.parse().ok().map(Self::of) };
        let (address, length): (IpAddr, u8) = (address.parse().ok()?, length.parse().ok()?);
        let length = u32::from(length) + if address.is_ipv4() { 96 } else { 0 };
        (length <= 128).then_some(Self(bits(address), length))
    }

    pub fn holds(self, address: IpAddr) -> bool {
        (self.0 ^ bits(address)).leading_zeros() >= self.1
    }
}

/// Where a connection to the address ends up. IPv6 has several ways to wrap an IPv4 address.
pub(super) fn effective_address(address: IpAddr) -> IpAddr {
    let embedded = |high: u16, low: u16| Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into();
    match address.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED | Ipv6Addr::LOCALHOST) => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V6(wrapped) => match wrapped.segments() {
            [0x64, 0xff9b, 0, 0, 0, 0, high, low]
            | [0, 0, 0, 0, 0 | 0xffff, 0, high, low]
            | [0x2002, high, low, ..] => embedded(high, low),
            _ => wrapped.into(),
        },
        plain => plain,
    }
}

fn is_among(networks: &[&str], address: IpAddr) -> bool {
    networks
        .iter()
        .filter_map(|network| Network::parse(network))
        .any(|network| network.holds(effective_address(address)))
}

pub(super) fn is_link_local_or_metadata(address: IpAddr) -> bool {
    is_among(LINK_LOCAL_OR_METADATA, address)
}

pub(super) fn is_metadata_name(name: &str) -> bool {
    METADATA_NAMES.contains(&name)
}

pub(super) fn is_private(address: IpAddr) -> bool {
    is_among(PRIVATE, address) || is_link_local_or_metadata(address)
}
