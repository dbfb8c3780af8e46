use std::io::Write;

use firn_os::files::{self, Lock, Staged};

crate::tests![
    a_lock_keeps_out_other_holders_but_no_reader_or_writer,
    a_file_is_replaced_only_on_request_and_known_by_any_name
];

fn a_lock_keeps_out_other_holders_but_no_reader_or_writer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events");
    let lock = Lock::wait_for(&path).unwrap();
    assert!(Lock::is_held(&path) && Lock::try_take(&path).unwrap().is_none());
    files::append_private(&path).unwrap().write_all(b"one").unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"one");
    drop(lock);
    assert!(!Lock::is_held(&path));
}

fn a_file_is_replaced_only_on_request_and_known_by_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let (home, link) = (folder.path().join("home"), folder.path().join("link"));
    let path = home.join("secret");
    files::private_dir(&home).and_then(|()| files::private_dir(&home)).unwrap();
    files::write(&path, b"old", false).unwrap();
    assert!(files::write(&path, b"new", false).is_err());
    let mut staged = Staged::private(&path, true).unwrap();
    staged.write_all(b"new").unwrap();
    staged.publish().unwrap();
    std::fs::hard_link(&path, &link).unwrap();
    assert_eq!(std::fs::read(&link).unwrap(), b"new");
    assert!(files::is_same_file(&link, &path) && !files::is_same_file(&home, &path));
    assert!(files::is_inside(&home, &home.join("a/../b")) && !files::is_inside(&home, &home.join("../link")));
}
