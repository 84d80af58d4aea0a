//! Test results as JUnit XML.

use std::io;

use super::{Tally, TestResult, Verdict};
use crate::cli::output::Sink;

pub fn write(results: &[TestResult], sink: Sink) -> io::Result<()> {
    let Tally { failed, skipped, .. } = Tally::of(results);
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    xml += &format!(
        "  <testsuite name=\"sil-opt-rs\" tests=\"{}\" failures=\"{failed}\" skipped=\"{skipped}\">\n",
        results.len()
    );
    xml.extend(results.iter().map(test_case));
    sink.write_all((xml + "  </testsuite>\n</testsuites>\n").as_bytes())
}

fn test_case(result: &TestResult) -> String {
    let folder = escape(&result.path.parent().unwrap_or(&result.path).to_string_lossy());
    let name = escape(&result.path.file_name().unwrap_or_default().to_string_lossy());
    let content = match &result.verdict {
        Verdict::Passed => String::new(),
        Verdict::Skipped(reason) => format!("<skipped message=\"{}\"/>", escape(reason)),
        Verdict::Failed(report) => {
            let report = anstream::adapter::strip_str(report).to_string();
            format!("<failure message=\"a RUN line failed\">{}</failure>", escape(&report))
        }
    };
    let time = result.time.as_secs_f64();
    format!("    <testcase classname=\"{folder}\" name=\"{name}\" time=\"{time:.3}\">{content}</testcase>\n")
}

/// XML has no way to spell most control characters, so they are replaced.
fn escape(text: &str) -> String {
    let is_illegal = |mark: char| (mark < ' ' && !"\t\n".contains(mark)) || "\u{fffe}\u{ffff}".contains(mark);
    let text = text.replace(is_illegal, "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
