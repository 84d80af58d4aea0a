//! Runs the commands in the README and in `docs/`.
//!
//! A `sh` block holds commands. In a `console` block they follow `$ `, and the lines below each must
//! occur in its output in that order; spacing and decimal fractions are free, and `...` skips text.

use std::path::Path;

use regex::Regex;

use crate::sandbox::{BINARY, ROOT, Sandbox};

/// Programs that need a Swift toolchain or a network, or that would build or test the project again.
const SKIPPED: &str =
    r"(^|[\s|;(])(swiftc|swift|swift-frontend|sil-opt|xcodebuild|xcrun|git|rustup|cargo|\.ci/run)(\s|$)";

#[derive(Default)]
struct Shown {
    command: String,
    output: Vec<String>,
}

fn commands_in(page: &str) -> Vec<Shown> {
    let mut commands: Vec<Shown> = Vec::new();
    let mut language = None;
    for line in page.replace("\\\n", " ").lines().map(str::trim) {
        let command = match (line.strip_prefix("```"), language) {
            (Some(opened), _) => {
                language = if language.is_some() { None } else { Some(opened) };
                None
            }
            (None, Some("sh" | "bash" | "shell")) => {
                Some(line).filter(|line| !line.is_empty() && !line.starts_with('#'))
            }
            (None, Some("console")) if line.starts_with("$ ") => Some(&line[2..]),
            (None, Some("console")) => {
                commands.last_mut().expect("output follows a command").output.push(line.into());
                None
            }
            _ => None,
        };
        commands.extend(command.map(|command| Shown { command: command.into(), ..Shown::default() }));
    }
    commands
}

/// Why a command does not work as shown, if it does not.
fn fault(shown: &Shown, command: &str, sandbox: &Sandbox) -> Option<String> {
    // Graphviz is used if it is there.
    let prelude = "exec 2>&1; PATH=\"$0:$PATH\"; command -v dot >/dev/null || dot() { cat >/dev/null; }\n";
    let folder = Path::new(BINARY).parent().unwrap();
    let output =
        sandbox.command("sh").args(["-c", &format!("{prelude}{command}")]).arg(folder).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let shows_failure = shown.output.iter().any(|line| line.starts_with("error") || line.starts_with("FAIL"));
    if !output.status.success() && !shows_failure {
        return Some(format!("it failed:\n{printed}"));
    }
    let free = Regex::new(r"\s|[0-9]+\.[0-9]+").unwrap();
    let essence = free.replace_all(&printed, "");
    let mut rest = &*essence;
    for part in shown.output.iter().flat_map(|line| line.split("...")) {
        let Some((_, after)) = rest.split_once(&*free.replace_all(part, "")) else {
            return Some(format!("it does not print {part:?} there:\n{printed}"));
        };
        rest = after;
    }
    None
}

#[test]
#[cfg(unix)]
fn documented_commands_work() {
    let root = Path::new(ROOT);
    let docs = walkdir::WalkDir::new(root.join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let pages =
        docs.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|it| it == "md"));
    let own_binary =
        Regex::new(r"cargo run( -q| --quiet| --release)* --( |$)|(\./)?target/release/sil-opt-rs").unwrap();
    let skipped = Regex::new(SKIPPED).unwrap();
    let (mut count, mut faults) = (0, String::new());
    for page in pages.filter(|page| page.exists()) {
        let sandbox = Sandbox::new();
        sandbox.copy("test-inputs", "test-inputs");
        for shown in commands_in(&std::fs::read_to_string(&page).unwrap()) {
            let command = own_binary.replace_all(&shown.command, "sil-opt-rs ");
            if !skipped.is_match(command.split(" #").next().unwrap()) {
                count += 1;
                let describe = |fault| format!("{}: `{}`: {fault}\n", page.display(), shown.command);
                faults.extend(fault(&shown, &command, &sandbox).map(describe));
            }
        }
    }
    assert!(faults.is_empty(), "\n{faults}");
    assert!(count > 10, "only {count} commands were found");
}

#[test]
fn the_page_on_flags_has_every_flag() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/flags.md")).unwrap();
    // Completions list the flags that `--help` hides too.
    let script = Sandbox::new().run("completions fish").out;
    let flag = Regex::new(r"(?m)^complete .*? -l (\S+)").unwrap();
    let is_listed = |name: &str| Regex::new(&format!("-{name}[ =`\\]]")).unwrap().is_match(&page);
    let is_documented = |name: &&str| is_listed(name) || sil_opt_rs::passes::find(name).is_some();
    let names: Vec<&str> = flag.captures_iter(&script).map(|found| found.get(1).unwrap().as_str()).collect();
    assert!(names.contains(&"wmo"));
    assert_eq!(names.into_iter().filter(|name| !is_documented(name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_page_on_the_library_shows_the_example_that_is_compiled() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/library.md")).unwrap();
    assert!(page.contains(include_str!("../../examples/strip_debug_values.rs")));
}
