//! Time-based one-time passwords (RFC 6238). A secret is a TOTP key if its value is an `otpauth://` URL.

use data_encoding::BASE32_NOPAD;
use ring::hmac;
use url::Url;

use crate::{Error, Result};

const SCHEME: &str = "otpauth";
/// The 80 bits that the oldest authenticator apps began with.
const SHORTEST_KEY: usize = 10;

pub struct Totp {
    key: Vec<u8>,
    algorithm: hmac::Algorithm,
    digits: u32,
    period: u64,
}

/// Errors quote no part of the key.
fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(
        format!("the TOTP key {cause}"),
        "copy the key that the site shows beside its QR code, or the otpauth:// URL in that code",
    )
}

/// Sites show a key in groups, in either case, and with or without padding.
fn decode_key(text: &str) -> Result<Vec<u8>> {
    let is_spacing = |sign: char| sign.is_whitespace() || "-=".contains(sign);
    let is_base32 = |sign: char| sign.is_ascii_alphabetic() || ('2'..='7').contains(&sign);
    if let Some(at) = text.chars().position(|sign| !is_spacing(sign) && !is_base32(sign)) {
        return Err(unusable(format!(
            "is not base32: its character {} is none of A to Z and 2 to 7",
            at + 1
        )));
    }
    let mut lenient = BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    let signs = text.replace(is_spacing, "").to_ascii_uppercase();
    match lenient.encoding().map_err(Error::internal)?.decode(signs.as_bytes()) {
        Ok(key) if key.len() >= SHORTEST_KEY => Ok(key),
        _ => Err(unusable(format!("is not whole: no key has {} characters", signs.len()))),
    }
}

fn is_url(value: &str) -> bool {
    value.trim_start().get(..SCHEME.len()).is_some_and(|start| start.eq_ignore_ascii_case(SCHEME))
        && value.contains("://")
}

impl Totp {
    /// `None` for a value that is not meant as a TOTP key.
    pub fn of(value: &str) -> Option<Result<Self>> {
        is_url(value).then(|| Self::from_url(value))
    }

    /// The secret's value for a key that is given as base32 or as a URL.
    pub fn as_value(given: &str) -> Result<String> {
        match Self::of(given) {
            Some(parsed) => parsed.map(|_| given.trim().to_owned()),
            None => Ok(format!("{SCHEME}://totp/?secret={}", BASE32_NOPAD.encode(&decode_key(given)?))),
        }
    }

    fn from_url(value: &str) -> Result<Self> {
        if value.trim().lines().count() > 1 {
            return Err(unusable("goes on in line 2"));
        }
        // A URL that was copied from a page's source would otherwise lose its later parameters.
        let url = Url::parse(&value.trim().replace("&amp;", "&")).map_err(|_| unusable("is no URL"))?;
        if url.scheme() != SCHEME || !url.host_str().is_some_and(|kind| kind.eq_ignore_ascii_case("totp")) {
            return Err(unusable(
                "does not begin with otpauth://totp/, and firn makes only time-based codes",
            ));
        }
        let parameter = |name: &str| {
            url.query_pairs().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        };
        let number = |name, default, range: std::ops::RangeInclusive<u32>| {
            let given = parameter(name).map_or(Some(default), |text| text.parse().ok());
            given.filter(|number| range.contains(number)).ok_or_else(|| {
                unusable(format!("must have {name} from {} to {}", range.start(), range.end()))
            })
        };
        let algorithm = parameter("algorithm").map(|name| name.to_ascii_uppercase().replace('-', ""));
        Ok(Self {
            key: decode_key(&parameter("secret").ok_or_else(|| unusable("has no secret= in its URL"))?)?,
            algorithm: match algorithm.as_deref() {
                None | Some("SHA1") => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
                Some("SHA256") => hmac::HMAC_SHA256,
                Some("SHA512") => hmac::HMAC_SHA512,
                Some(_) => return Err(unusable("has another algorithm than SHA1, SHA256 and SHA512")),
            },
            digits: number("digits", 6, 6..=8)?,
            period: number("period", 30, 10..=300)?.into(),
        })
    }

    /// `seconds` count from 1970.
    pub fn code_at(&self, seconds: u64) -> String {
        let tag =
            hmac::sign(&hmac::Key::new(self.algorithm, &self.key), &(seconds / self.period).to_be_bytes());
        let tag = tag.as_ref();
        let start = usize::from(tag[tag.len() - 1] & 0xf);
        let number = tag[start..start + 4].iter().fold(0, |number, byte| number << 8 | u32::from(*byte));
        format!("{:01$}", (number & 0x7fff_ffff) % 10u32.pow(self.digits), self.digits as usize)
    }

    pub fn seconds_left_at(&self, seconds: u64) -> u64 {
        self.period - seconds % self.period
    }

    /// The ways in which a page may show the key.
    pub(super) fn spellings(&self) -> Vec<String> {
        let whole = BASE32_NOPAD.encode(&self.key);
        let grouped = ["", " ", "-"].map(|between| in_groups(&whole, 4, between));
        grouped.iter().map(|key| key.to_ascii_lowercase()).chain(grouped.clone()).collect()
    }
}

fn in_groups(text: &str, size: usize, between: &str) -> String {
    Vec::from_iter(text.as_bytes().chunks(size).map(String::from_utf8_lossy)).join(between)
}

/// The ways in which a page may show a code: whole, as a number, in halves, or digit by digit.
pub fn code_spellings(code: &str) -> Vec<String> {
    let half = code.len().div_ceil(2);
    let halves = [" ", "-"].map(|between| in_groups(code, half, between));
    let [spaced, first, second] = [code, &code[..half], &code[half..]].map(|part| in_groups(part, 1, " "));
    [
        code.to_owned(),
        code.strip_prefix('0').unwrap_or(code).to_owned(),
        spaced,
        format!("{first} - {second}"),
    ]
    .into_iter()
    .chain(halves)
    .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn code(value: &str, seconds: u64) -> String {
        Totp::of(value).unwrap().unwrap().code_at(seconds)
    }

    #[test]
    fn the_test_vectors_of_rfc_6238_hold() {
        let vectors = [
            (59, ["94287082", "46119246", "90693936"]),
            (1_111_111_109, ["07081804", "68084774", "25091201"]),
            (1_111_111_111, ["14050471", "67062674", "99943326"]),
            (1_234_567_890, ["89005924", "91819424", "93441116"]),
            (2_000_000_000, ["69279037", "90698825", "38618901"]),
            (20_000_000_000, ["65353130", "77737706", "47863826"]),
        ];
        for (seconds, codes) in vectors {
            for ((algorithm, length), wanted) in
                [("SHA1", 20), ("SHA256", 32), ("SHA512", 64)].iter().zip(codes)
            {
                let key = BASE32_NOPAD.encode(&"1234567890".repeat(7).as_bytes()[..*length]);
                let url = format!("otpauth://totp/Shop:ada?secret={key}&digits=8&algorithm={algorithm}");
                assert_eq!(code(&url, seconds), wanted, "{algorithm} at {seconds}");
                assert_eq!(code(&url.replace('&', "&amp;"), seconds), wanted);
            }
        }
    }

    #[test]
    fn a_key_is_taken_as_sites_show_it() {
        for given in
            ["gezd gnbv gy3t qojq gezd gnbv gy3t qojq", " GEZDGNBV-GY3TQOJQ\u{a0}GEZDGNBVGY3TQOJQ== "]
        {
            assert_eq!(code(&Totp::as_value(given).unwrap(), 59), "287082");
        }
    }

    #[test]
    fn a_bad_key_is_refused_with_its_cause() {
        for (given, cause) in [
            ("GEZDGNBVGY3TQ0JQ", "character 14"),
            ("GEZDGNBV", "not whole"),
            ("GEZDGNBVGY3TQOJQG", "not whole"),
            ("otpauth://hotp/a?secret=GEZDGNBVGY3TQOJQ", "time-based"),
            ("otpauth-migration://offline?data=GEZD", "time-based"),
            ("otpauth://totp/a", "no secret="),
            ("otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ&period=0", "period from"),
            ("otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ&algorithm=MD5", "algorithm"),
            ("otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ\notpauth://totp/b", "line 2"),
        ] {
            let message = Totp::as_value(given).unwrap_err().message;
            assert!(message.contains(cause) && !message.contains("GEZD"), "{given}: {message}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_taken_gives_a_code(given in "(otpauth://totp/a\\?secret=)?[A-Z2-8 é=]{14,22}(&digits=[0-9]{1,2})?", at: u64) {
            if let Ok(value) = Totp::as_value(&given) {
                prop_assert!((6..=8).contains(&code(&value, at).len()));
            }
        }
    }
}
