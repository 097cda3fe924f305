//! The `halfword` command.

fn main() -> std::process::ExitCode {
    halfword::command::main()
}
