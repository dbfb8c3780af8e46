//! The Credential Manager.

use std::ptr::null_mut;

use windows_sys::Win32::Security::Credentials::*;

use super::wide;

fn target(key: &str) -> Vec<u16> {
    wide(format!("firn:{key}"))
}

/// Returns whether the value can now be read back.
pub fn store(key: &str, value: &str) -> bool {
    let (mut name, mut user) = (target(key), wide("firn"));
    let credential = CREDENTIALW {
        Type: CRED_TYPE_GENERIC,
        TargetName: name.as_mut_ptr(),
        UserName: user.as_mut_ptr(),
        CredentialBlobSize: value.len() as u32,
        CredentialBlob: value.as_ptr().cast_mut(),
        Persist: CRED_PERSIST_LOCAL_MACHINE,
        ..CREDENTIALW::default()
    };
    // SAFETY: all that it points to outlives the call, which only reads.
    unsafe { CredWriteW(&credential, 0) };
    read(key).as_deref() == Some(value)
}

pub fn read(key: &str) -> Option<String> {
    let mut found = null_mut();
    // SAFETY: the bytes are copied before the credential is freed.
    unsafe {
        (CredReadW(target(key).as_ptr(), CRED_TYPE_GENERIC, 0, &mut found) != 0).then_some(())?;
        let bytes = Vec::from_iter(
            (0..(*found).CredentialBlobSize as usize).map(|at| *(*found).CredentialBlob.add(at)),
        );
        CredFree(found.cast());
        String::from_utf8(bytes).ok()
    }
}

/// Returns whether the entry was removed.
pub fn remove(key: &str) -> bool {
    // SAFETY: the name ends with a NUL.
    unsafe { CredDeleteW(target(key).as_ptr(), CRED_TYPE_GENERIC, 0) != 0 }
}
