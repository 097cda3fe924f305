//! Chooses how to run clang, from a partial parse of the user's command line.
//!
//! The parse only saves processes, and never affects the result: a command line that it does not
//! recognise uses [`Strategy::DriverJobs`], and a [`Strategy::SingleProcess`] is checked against
//! the job that the driver logs for it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::command::files::Stream;

#[derive(Debug, PartialEq)]
pub enum Strategy {
    /// clang generates no code, so it runs with unchanged arguments.
    PassThrough,
    /// One source is compiled to one output, by one clang process.
    SingleProcess(Compilation),
    /// The driver lists its jobs, which then run one by one.
    DriverJobs,
}

#[derive(Debug, PartialEq)]
pub struct Compilation {
    pub source: PathBuf,
    pub output: Stream,
    /// Whether a dependency file is written whose target is the name of `output`.
    pub has_implicit_dependency_target: bool,
}

/// The driver's options whose value is the next argument.
const OPTIONS_WITH_VALUES: &str = "-B -D -F -G -I -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xassembler \
    -Xclang -Xlinker -Xpreprocessor -arch -cxx-isystem -dumpdir -e -idirafter -imacros -include \
    -include-pch -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix \
    -iwithprefixbefore -l -meabi -mllvm -mthread-model -o -resource-dir -target -u -x -z --config \
    --param --serialize-diagnostics --sysroot";

/// The prefixes of options with which the driver adds jobs, prints them, or records its arguments.
const DRIVER_JOB_OPTIONS: &str = "-### -MJ -fembed-bitcode -flto -fno-integrated-as -frecord- \
    -gen-cdb -grecord- -gsplit-dwarf=single -no-integrated-as -save-temps -working-directory \
    --output --save-temps --verbose";

const SOURCE_EXTENSIONS: &str = "c i C cc cp cpp CPP cxx c++ ii m mm ll bc";
const SOURCE_LANGUAGES: &str = "c cpp-output c++ c++-cpp-output objective-c objective-c++ ir";

#[derive(Clone, Copy, PartialEq)]
enum InputKind {
    Source,
    Assembly,
    Other,
}

fn contains_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// `language` is the value of the last `-x` option before `path`.
fn classify_input(path: &Path, language: Option<&str>) -> InputKind {
    let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    match language.filter(|&language| language != "none") {
        Some(language) if contains_word(SOURCE_LANGUAGES, language) => InputKind::Source,
        Some("assembler" | "assembler-with-cpp") => InputKind::Assembly,
        None if contains_word(SOURCE_EXTENSIONS, extension) => InputKind::Source,
        None if matches!(extension, "s" | "S" | "sx") => InputKind::Assembly,
        _ => InputKind::Other,
    }
}

/// The options and inputs of a command line whose response files are expanded.
#[derive(Default)]
pub struct CommandLine<'a> {
    options: Vec<&'a str>,
    inputs: Vec<(&'a Path, InputKind)>,
    output: Option<&'a OsStr>,
}

impl<'a> CommandLine<'a> {
    pub fn parse(arguments: &'a [OsString]) -> Self {
        let (mut line, mut language) = (CommandLine::default(), None);
        let mut arguments = arguments.iter().map(OsString::as_os_str);
        while let Some(argument) = arguments.next() {
            let Some(option) =
                argument.to_str().filter(|word| word.starts_with('-') && *word != "-")
            else {
                let path = Path::new(argument);
                line.inputs.push((path, classify_input(path, language)));
                continue;
            };
            let value = match contains_word(OPTIONS_WITH_VALUES, option) {
                true => arguments.next(),
                false => option.get(2..).map(OsStr::new),
            };
            match option.get(..2) {
                Some("-o") => line.output = value,
                Some("-x") => language = value.and_then(OsStr::to_str),
                _ => {}
            }
            line.options.push(option);
        }
        line
    }

    /// Whether any option is one of the words in `list`.
    pub fn has_option(&self, list: &str) -> bool {
        self.options.iter().any(|option| contains_word(list, option))
    }

    fn has_option_prefix(&self, prefixes: &str) -> bool {
        let matches = |prefix| self.options.iter().any(|option| option.starts_with(prefix));
        prefixes.split(' ').any(matches)
    }

    pub fn choose_strategy(&self) -> Strategy {
        let stops_before_link = self.has_option("-c -S");
        let is_assembly = |&(_, kind): &(&Path, InputKind)| kind == InputKind::Assembly;
        if self.has_option("-E -M -MM -fsyntax-only") {
            return Strategy::PassThrough;
        } else if self.has_option_prefix(DRIVER_JOB_OPTIONS) || self.has_option("--") {
            return Strategy::DriverJobs;
        } else if self.inputs.is_empty()
            || stops_before_link
                && (self.has_option("-emit-llvm") || self.inputs.iter().all(is_assembly))
        {
            return Strategy::PassThrough;
        }
        match self.inputs[..] {
            // A source that is not a regular file cannot be read again if the attempt fails.
            [(source, InputKind::Source)]
                if stops_before_link && !self.has_option("-v") && source.is_file() =>
            {
                Strategy::SingleProcess(self.describe_compilation(source))
            }
            _ => Strategy::DriverJobs,
        }
    }

    fn describe_compilation(&self, source: &Path) -> Compilation {
        let extension = if self.has_option("-S") { "s" } else { "o" };
        let default_output = Path::new(source.file_name().unwrap_or_default());
        let default_output = default_output.with_extension(extension).into_os_string();
        Compilation {
            source: source.into(),
            output: self.output.map_or(default_output, OsStr::to_owned).into(),
            has_implicit_dependency_target: !self.has_option_prefix("-MT -MQ")
                && self.has_option_prefix("-MD -MMD -Wp,-MD, -Wp,-MMD,"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `Cargo.toml` stands for a source that exists.
    fn choose_strategy(line: &str) -> Strategy {
        CommandLine::parse(&Vec::from_iter(line.split(' ').map(OsString::from))).choose_strategy()
    }

    #[test]
    fn commands_without_code_generation_pass_through() {
        for line in ["-E a.c", "-MM a.c", "--version", "-c a.S", "-c -xassembler a.c", "-v"] {
            assert_eq!(choose_strategy(line), Strategy::PassThrough, "{line}");
        }
    }

    #[test]
    fn option_values_are_neither_options_nor_inputs() {
        assert_eq!(choose_strategy("a.c -Xlinker -E"), Strategy::DriverJobs);
        let expected = Compilation {
            source: "Cargo.toml".into(),
            output: Stream::File("-E".into()),
            has_implicit_dependency_target: true,
        };
        let strategy = choose_strategy("-c -MD -I b.c -x c Cargo.toml -o -E");
        assert_eq!(strategy, Strategy::SingleProcess(expected));
    }

    #[test]
    fn unrecognized_commands_use_driver_jobs() {
        for line in ["-c -flto -x c Cargo.toml", "-c Cargo.toml", "-c -x c -", "-c a.S a.c", "a.S"]
        {
            assert_eq!(choose_strategy(line), Strategy::DriverJobs, "{line}");
        }
    }
}
