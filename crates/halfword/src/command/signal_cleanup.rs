//! Removes temporary files when a signal terminates the command, since no destructor runs then.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Every temporary file and directory so far. The lock is held while one is created or all are
/// removed.
static TEMPORARY_PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Calls `create` for a file or a directory that removes itself when dropped, and registers it for
/// removal on a signal.
pub fn register_temporary<T: AsRef<Path>>(create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let mut paths = TEMPORARY_PATHS.lock().unwrap_or_else(PoisonError::into_inner);
    #[cfg(unix)]
    if paths.is_empty() {
        install_signal_handler()?;
    }
    create().inspect(|temporary| paths.push(temporary.as_ref().into()))
}

#[cfg(unix)]
fn install_signal_handler() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    // Once `SIGXFSZ` is caught, a write beyond the file size limit fails with an ordinary error.
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    let clean_up = move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let paths = TEMPORARY_PATHS.lock().unwrap_or_else(PoisonError::into_inner);
            for path in paths.iter() {
                let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(clean_up).map(drop)
}
