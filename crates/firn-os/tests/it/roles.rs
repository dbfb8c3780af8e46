//! This program as the other process of a test.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use firn_os::process;
use firn_os::supervisor::Supervised;

const FLAG: &str = "--role";
const PATIENCE: Duration = Duration::from_secs(60);

pub fn role(name: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([FLAG, name]);
    command
}

pub fn read_pid(output: impl Read) -> u32 {
    BufReader::new(output).lines().next().unwrap().unwrap().trim().parse().unwrap()
}

pub fn eventually(what: &str, check: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !check() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn output_of(command: &Command) -> (Option<i32>, String) {
    let (output, theirs) = std::io::pipe().unwrap();
    let kept = Supervised::spawn(command, theirs).unwrap();
    eventually("its end", || kept.status().is_some());
    let code = kept.status().unwrap().code();
    kept.stop();
    (code, std::io::read_to_string(output).unwrap().trim().to_owned())
}

pub fn play_if_asked() -> Option<ExitCode> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let ([_, name], rest) = words.split_first_chunk().filter(|([flag, _], _)| flag == FLAG)?;
    let quiet = |mut command: Command| {
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    match name.as_str() {
        "linger" => std::thread::sleep(PATIENCE * 2),
        "orphan" => println!("{}", quiet(role("linger")).spawn().unwrap().id()),
        "keep" => {
            let (output, theirs) = std::io::pipe().unwrap();
            let _kept = Supervised::spawn(&role("orphan"), theirs).unwrap();
            println!("{}", read_pid(output));
            std::thread::sleep(PATIENCE * 2);
        }
        "detach" => println!("{}", process::spawn_detached(quiet(role("serve")).args(rest)).unwrap().id()),
        "serve" => {
            let listener = firn_os::socket::listen(rest[0].as_ref()).unwrap();
            listener.incoming().next().unwrap().unwrap().write_all(b"alive").unwrap();
        }
        "browser" => {
            let [input, mut output] = debugging_pipe(rest);
            let line = BufReader::new(input).lines().next().unwrap().unwrap();
            eprint!("heard");
            write!(output, "{}", line.to_uppercase()).unwrap();
        }
        _ => {
            println!("{rest:?}");
            return Some(7.into());
        }
    }
    Some(ExitCode::SUCCESS)
}

#[cfg(unix)]
#[expect(unsafe_code)]
fn debugging_pipe(_: &[String]) -> [std::fs::File; 2] {
    // SAFETY: the starter has opened both for us.
    [3, 4].map(|descriptor| unsafe { std::os::fd::FromRawFd::from_raw_fd(descriptor) })
}

#[cfg(windows)]
#[expect(unsafe_code)]
fn debugging_pipe(words: &[String]) -> [std::fs::File; 2] {
    let numbers = words[0].strip_prefix("--remote-debugging-io-pipes=").unwrap().split_once(',').unwrap();
    // SAFETY: the starter has opened both for us.
    <[&str; 2]>::from(numbers).map(|number| unsafe {
        std::os::windows::io::FromRawHandle::from_raw_handle(number.parse::<usize>().unwrap() as _)
    })
}
