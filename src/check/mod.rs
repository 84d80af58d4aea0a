//! CHECK directives, matched as LLVM's FileCheck matches them.
//!
//! ```
//! use sil_opt_rs::check::{CheckOptions, Checks};
//!
//! let text = "// CHECK: [[SLOT:%[0-9]+]] = alloc_stack\n// CHECK-NEXT: dealloc_stack [[SLOT]]";
//! let checks = Checks::parse(text, &CheckOptions::default()).unwrap();
//! assert!(checks.mismatches("%1 = alloc_stack $Int\ndealloc_stack %1\n").is_empty());
//! assert_eq!(checks.mismatches("%1 = alloc_stack $Int\ndealloc_stack %2\n").len(), 1);
//! ```

mod directive;
mod matcher;
mod pattern;
mod posix;

pub use directive::{BadDirective, CheckOptions, Checks, directive_prefix};
pub use matcher::Mismatch;

/// `text` with each run of spaces and tabs as one space, and no carriage return before a newline.
fn collapse_spaces(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for mark in text.chars() {
        match mark {
            ' ' | '\t' if collapsed.ends_with(' ') => {}
            '\t' => collapsed.push(' '),
            '\n' if collapsed.ends_with('\r') => collapsed.replace_range(collapsed.len() - 1.., "\n"),
            _ => collapsed.push(mark),
        }
    }
    collapsed
}
