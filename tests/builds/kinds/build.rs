fn main() {
    println!("cargo::rustc-env=BACK_END=halfword");
}
