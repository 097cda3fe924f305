fn main() {
    std::process::exit(if kinds::is_built_by_halfword() { 42 } else { 1 });
}
