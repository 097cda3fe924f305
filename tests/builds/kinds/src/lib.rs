//! One crate of every kind that Cargo builds.

/// Whether the running executable contains Halfword's ident string. The string is built at run
/// time, so that this function's own data does not match.
///
/// ```
/// assert!(kinds::is_built_by_halfword());
/// ```
pub fn is_built_by_halfword() -> bool {
    let mut name = format!("{} ", env!("BACK_END")).into_bytes();
    name[0].make_ascii_uppercase();
    let image = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    String::from_utf8_lossy(&image).contains(str::from_utf8(&name).unwrap())
}

#[unsafe(no_mangle)]
pub extern "C" fn count_digits(number: f64) -> usize {
    macros::identity!(number.to_string().bytes().filter(u8::is_ascii_digit).count())
}

#[test]
fn tests_are_built_by_halfword() {
    assert!(is_built_by_halfword());
}
