//! Statistics.

use std::fmt::Write;

use crate::pipeline::{Pass, Report};

pub fn table(passes: &[&Pass], reports: &[Report]) -> String {
    let mut text = String::new();
    for (pass, report) in passes.iter().zip(reports) {
        let _ = writeln!(text, "{}", pass.name);
        for (name, count) in &report.counters {
            let _ = writeln!(text, "  {count:>8}  {name}");
        }
    }
    text
}
