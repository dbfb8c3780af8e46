//! The npm registries and their credentials, from the user's `.npmrc` and npm's variables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::{Code, Error, Result};
use url::Url;

const REGISTRY: &str = "https://registry.npmjs.org";
const LARGEST_FILE: u64 = 1 << 20;

pub struct Npmrc(BTreeMap<String, String>);

fn setting_in_environment(name: &str) -> Option<String> {
    let name = format!("npm_config_{name}");
    crate::variable(&name).or_else(|| crate::variable(&name.to_uppercase()))
}

/// Fills in each `${NAME}`. One that is not set stays as it is, unless it is written `${NAME?}`.
fn expanded(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> String {
    let mut parts = text.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        let filled = part.split_once('}').and_then(|(name, rest)| {
            Some(variable(name.trim_end_matches('?')).or(name.ends_with('?').then(String::new))? + rest)
        });
        done + &filled.unwrap_or_else(|| format!("${{{part}"))
    })
}

impl Npmrc {
    /// A project's own file is not read, as npm does not for a global package.
    pub fn of_user() -> Result<Self> {
        let path = setting_in_environment("userconfig")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".npmrc")));
        let mut settings = Self(BTreeMap::new());
        if let Some(path) = path.filter(|path| path.is_file()) {
            let text = firn_core::text::decode(&firn_os::files::read_bounded(&path, LARGEST_FILE)?)
                .ok_or_else(|| {
                    Error::new(
                        Code::FileUnusable,
                        format!("{} is not UTF-8 text", path.display()),
                        "save it as UTF-8",
                    )
                })?;
            settings = Self::parse(&text, &crate::variable);
        }
        settings.0.extend(setting_in_environment("registry").map(|url| ("registry".into(), url)));
        Ok(settings)
    }

    fn parse(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.starts_with(['#', ';']));
        let setting = |(name, value): (&str, &str)| {
            let quoted =
                ['"', '\''].iter().find_map(|mark| value.trim().strip_prefix(*mark)?.split(*mark).next());
            let value = quoted.unwrap_or_else(|| value.split(['#', ';']).next().unwrap_or_default().trim());
            (expanded(name.trim(), variable), expanded(value, variable))
        };
        Self(lines.filter_map(|line| line.split_once('=')).map(setting).collect())
    }

    pub fn registry_of(&self, package: &str) -> &str {
        let of_scope =
            package.split_once('/').and_then(|(scope, _)| self.0.get(&format!("{scope}:registry")));
        of_scope.or(self.0.get("registry")).map_or(REGISTRY, |url| url.trim_end_matches('/'))
    }

    /// The `Authorization` header of the nearest folder around the URL that has credentials.
    pub fn authorization(&self, url: &Url) -> Option<String> {
        let place = format!("//{}", &url[url::Position::BeforeHost..url::Position::AfterPath]);
        place.rmatch_indices('/').filter(|(at, _)| *at > 1).find_map(|(at, _)| {
            let get = |key: &str| {
                ["/", ""].iter().find_map(|end| self.0.get(&format!("{}{end}:{key}", &place[..at])))
            };
            let of_user = || {
                let password = BASE64_STANDARD.decode(get("_password")?).ok()?;
                Some(BASE64_STANDARD.encode([get("username")?.as_bytes(), b":", &password].concat()))
            };
            let basic = || get("_auth").cloned().or_else(of_user).map(|login| format!("Basic {login}"));
            get("_authToken").map(|token| format!("Bearer {token}")).or_else(basic)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_only_to_its_own_registry() {
        let text = "; mine\r\nregistry = \"https://npm.test/all/\"\r\n@shop:registry=https://shop.test:8443 # ours\r\n\
            //npm.test/all/:_authToken=${TOKEN}${UNSET?}\r\n//shop.test:8443/:username=a\n//shop.test:8443/:_password=Yg==\n";
        let npmrc = Npmrc::parse(text, &|name| (name == "TOKEN").then(|| "t0".into()));
        assert_eq!(
            ["axe", "@shop/cart"].map(|name| npmrc.registry_of(name)),
            ["https://npm.test/all", "https://shop.test:8443"]
        );
        let sent = |url: &str| npmrc.authorization(&url.parse().unwrap());
        assert_eq!(sent("https://npm.test/all/axe/-/axe.tgz").unwrap(), "Bearer t0");
        assert_eq!(sent("https://shop.test:8443/a").unwrap(), "Basic YTpi");
        for url in ["https://npm.test/allowed/a", "https://npm.test.cdn.test/all/a", "https://shop.test/a"] {
            assert_eq!(sent(url), None, "{url}");
        }
    }
}
