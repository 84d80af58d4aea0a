//! A scratch folder in which to run the binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const BINARY: &str = env!("CARGO_BIN_EXE_sil-opt-rs");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Two functions, each with a repeated literal for `cse` and an unused one for `dce`.
pub const TWO_FUNCTIONS: &str = "sil_stage canonical

import Builtin

// second(x:y:)
sil @b : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {
bb0:
  %0 = integer_literal $Builtin.Int64, 7
  %1 = integer_literal $Builtin.Int64, 1
  %2 = integer_literal $Builtin.Int64, 1
  %3 = tuple (%1 : $Builtin.Int64, %2 : $Builtin.Int64)
  return %3 : $(Builtin.Int64, Builtin.Int64)
} // end sil function 'b'

// first()
sil @a : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {
bb0:
  %0 = integer_literal $Builtin.Int64, 8
  %1 = integer_literal $Builtin.Int64, 2
  %2 = integer_literal $Builtin.Int64, 2
  %3 = tuple (%1 : $Builtin.Int64, %2 : $Builtin.Int64)
  return %3 : $(Builtin.Int64, Builtin.Int64)
} // end sil function 'a'
";

/// Its third line uses a value that does not exist.
pub const BAD: &str = "sil @f : $@convention(thin) () -> () {\nbb0:\n  return %4 : $()\n}\n";

/// It starts with `app.sil`, `two.sil`, `bad.sil`, and a package's files in `sil/`.
pub struct Sandbox(tempfile::TempDir);

/// What a command printed.
pub struct Printed {
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.copy("test-inputs/app.sil", "app.sil");
        sandbox.copy("tests/cli/package/sil", "sil");
        sandbox.write("two.sil", TWO_FUNCTIONS);
        sandbox.write("bad.sil", BAD);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path(folder)).min_depth(1).max_depth(1).sort_by_file_name();
        entries.into_iter().map(|entry| entry.unwrap().file_name().to_string_lossy().into()).collect()
    }

    /// Copies a file or a folder of the project.
    pub fn copy(&self, from: &str, to: &str) {
        let from = Path::new(ROOT).join(from);
        for entry in walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap) {
            let target =
                self.path(to).iter().chain(entry.path().strip_prefix(&from).unwrap()).collect::<PathBuf>();
            if entry.path().is_dir() {
                fs::create_dir_all(target).unwrap();
            } else {
                fs::copy(entry.path(), target).unwrap();
            }
        }
    }

    /// A command that runs here, with no input and no say of the environment on colour.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR");
        command
    }

    /// Runs the binary, which must exit with 0.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Printed {
        Printed::of(self.optimizer(arguments).output().unwrap(), 0)
    }

    /// Runs the binary, which must exit with 1.
    #[track_caller]
    pub fn fail(&self, arguments: &str) -> Printed {
        Printed::of(self.optimizer(arguments).output().unwrap(), 1)
    }

    pub fn optimizer(&self, arguments: &str) -> Command {
        let mut command = self.command(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command
    }
}

impl Printed {
    #[track_caller]
    pub fn of(output: Output, status: i32) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "\n{out}\n{err}");
        Self { out, err }
    }
}

/// Asserts that `text` has these parts in this order.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { panic!("no {part:?} in its place in:\n{text}") };
        rest = after;
    }
}
