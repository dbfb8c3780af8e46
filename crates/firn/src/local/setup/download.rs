//! Fetching a file over HTTPS, through the user's proxy.

use std::io::Read;
use std::time::Duration;

use firn_core::proxy::Proxies;
use url::Url;

const MOST_REDIRECTS: usize = 10;
/// The pause before each further attempt.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

pub struct Downloader<'a> {
    pub proxies: Proxies,
    pub timeout: Duration,
    /// The `Authorization` header for a URL, if it gets one.
    pub authorization: &'a (dyn Fn(&Url) -> Option<String> + Sync),
}

enum Failure {
    /// Another attempt may succeed.
    Passing(String),
    Lasting(String),
}

impl Downloader<'_> {
    /// `take` reads the body, from its start again at each attempt.
    pub fn get<T>(
        &self,
        url: &str,
        mut take: impl FnMut(&mut dyn Read) -> std::io::Result<T>,
    ) -> Result<T, String> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let broken = |cause| Failure::Passing(format!("{url}: {cause}"));
            match (self.open(url).and_then(|mut body| take(&mut body).map_err(broken)), pauses.next()) {
                (Ok(taken), _) => return Ok(taken),
                (Err(Failure::Passing(_)), Some(pause)) => std::thread::sleep(pause),
                (Err(Failure::Passing(cause) | Failure::Lasting(cause)), _) => return Err(cause),
            }
        }
    }

    fn open(&self, url: &str) -> Result<impl Read + use<>, Failure> {
        let mut url = Url::parse(url).map_err(|cause| Failure::Lasting(format!("{url}: {cause}")))?;
        for _ in 0..=MOST_REDIRECTS {
            if url.scheme() != "https" && !firn_core::address::is_local(&url) {
                return Err(Failure::Lasting(format!("{url} is not HTTPS")));
            }
            let agent = |proxy: Option<_>| {
                firn_os::http::agent(self.timeout, proxy.as_ref(), None, &Default::default())
            };
            let agent = self
                .proxies
                .serving(&url)
                .and_then(agent)
                .map_err(|error| Failure::Lasting(error.message))?;
            let request = (self.authorization)(&url)
                .into_iter()
                .fold(agent.get(url.as_str()), |request, value| request.header("authorization", value));
            let response = request.call().map_err(|cause| Failure::Passing(format!("{url}: {cause}")))?;
            let next = response
                .headers()
                .get("location")
                .and_then(|location| url.join(location.to_str().ok()?).ok());
            let (status, refusal) = (response.status(), format!("{url} answered {}", response.status()));
            match next {
                _ if status.is_success() => return Ok(response.into_body().into_reader()),
                Some(next) if status.is_redirection() => url = next,
                _ if status.is_server_error() || status == 429 => return Err(Failure::Passing(refusal)),
                _ => return Err(Failure::Lasting(refusal)),
            }
        }
        Err(Failure::Lasting(format!("{url} redirects without end")))
    }
}
