use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::time::Duration;

use firn_os::socket;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};

crate::tests![
    many_clients_are_answered_and_hear_the_last_words_after_their_goodbye,
    a_read_that_times_out_loses_nothing_and_a_dead_socket_refuses,
];

fn many_clients_are_answered_and_hear_the_last_words_after_their_goodbye() {
    const CLIENTS: usize = 8;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long".repeat(30)).join("daemon.sock");
    firn_os::files::private_dir(path.parent().unwrap()).unwrap();
    let talk = |number: usize| {
        let mut stream = socket::connect(&path).unwrap();
        writeln!(stream, "{number}").unwrap();
        socket::shutdown_write(&stream);
        assert_eq!(std::io::read_to_string(stream).unwrap(), format!("{number}\nbye"));
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(async { socket::Listener::bind(&path).unwrap() });
    std::thread::scope(|scope| {
        (0..CLIENTS).for_each(|number| _ = scope.spawn(move || talk(number)));
        runtime.block_on(async {
            for _ in 0..CLIENTS {
                let (mut stream, mut said) =
                    (tokio::io::BufReader::new(listener.accept().await.unwrap()), String::new());
                while stream.read_line(&mut said).await.unwrap() > 1 {}
                stream.write_all(format!("{}\nbye", said.trim()).as_bytes()).await.unwrap();
            }
        });
        // On Windows a pipe closes only once the runtime has seen its last write end.
        drop((listener, runtime));
    });
}

fn a_read_that_times_out_loses_nothing_and_a_dead_socket_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.sock");
    assert_eq!(socket::connect(&path).err().unwrap().kind(), ErrorKind::NotFound);
    let listener = socket::listen(&path).unwrap();
    let mut client = socket::connect(&path).unwrap();
    let mut served = listener.incoming().next().unwrap().unwrap();
    firn_os::socket::limit_reads(&client, Some(Duration::from_millis(10))).unwrap();
    assert!(matches!(client.read(&mut [0]).unwrap_err().kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock));
    firn_os::socket::limit_reads(&client, None).unwrap();
    served.write_all(b"late\n").unwrap();
    drop(served);
    assert_eq!(BufReader::new(client).lines().map(Result::unwrap).collect::<Vec<_>>(), ["late"]);
    std::thread::scope(|scope| {
        scope.spawn(|| listener.incoming().next().map(drop));
        socket::stop_listening(&listener, &path);
    });
    drop(listener);
    assert_eq!(socket::connect(&path).err().unwrap().kind(), ErrorKind::ConnectionRefused);
}
