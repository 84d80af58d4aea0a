//! Matching directives against output.

use std::ops::Range;

use super::directive::{Directive, Kind, Stride};
use super::pattern::Searcher;
use super::{Checks, collapse_spaces};

/// How many lines are compared with a pattern that was not found, to show the nearest.
const NEAREST_LINES: usize = 2000;

/// A directive that the output does not satisfy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The directive's byte offset in its file; `None` for an implicit one.
    pub offset: Option<usize>,
    /// What went wrong.
    pub message: String,
    /// The line of the output to look at, from 1.
    pub output_line: usize,
    /// What that line is.
    pub output_note: &'static str,
}

type Outcome<T> = Result<T, Mismatch>;

struct Matcher<'o> {
    output: &'o [u8],
    searcher: Searcher,
}

impl Checks {
    /// The first failing directive between each two labels. The output passes if there is none.
    pub fn mismatches(&self, output: &str) -> Vec<Mismatch> {
        let output = collapse_spaces(output);
        let mut matcher = Matcher { output: output.as_bytes(), searcher: Searcher::default() };
        let mut mismatches = Vec::new();
        let mut start = 0;
        for strides in self.0.split_inclusive(|stride| label_of(stride).is_some()) {
            let rest = start..output.len();
            let end = match strides.last().and_then(label_of).map(|label| matcher.expect(label, rest)) {
                None => output.len(),
                Some(Ok(label)) => label.end,
                Some(Err(missing)) => {
                    mismatches.push(missing);
                    break;
                }
            };
            let result = strides.iter().try_fold(start, |from, stride| matcher.advance(stride, from..end));
            mismatches.extend(result.err());
            start = end;
        }
        mismatches
    }
}

fn label_of(stride: &Stride) -> Option<&Directive> {
    stride.goal.as_ref().filter(|goal| goal.kind == Kind::Label)
}

impl Matcher<'_> {
    /// Matches a stride within `region`, and returns where the next one starts.
    fn advance(&mut self, stride: &Stride, region: Range<usize>) -> Outcome<usize> {
        let (mut from, mut forbidden) = (region.start, &[][..]);
        for group in stride.unordered.chunk_by(|first, second| first.kind == second.kind) {
            if group[0].kind == Kind::Not {
                forbidden = group;
            } else {
                let covered = self.match_in_any_order(group, from..region.end)?;
                self.forbid(std::mem::take(&mut forbidden), from..covered.start)?;
                from = covered.end;
            }
        }
        let found = match &stride.goal {
            Some(goal) => self.match_goal(goal, from..region.end)?,
            None => region.end..region.end,
        };
        self.forbid(forbidden, from..found.start)?;
        Ok(found.end)
    }

    fn match_goal(&mut self, goal: &Directive, region: Range<usize>) -> Outcome<Range<usize>> {
        let mut found = self.expect(goal, region.clone())?;
        let wanted_newlines = match goal.kind {
            Kind::Count(count) => {
                for _ in 1..count {
                    found.end = self.expect(goal, found.end..region.end)?.end;
                }
                return Ok(found);
            }
            Kind::Same => 0,
            Kind::Next => 1,
            Kind::Empty => {
                found.start += 1;
                1
            }
            Kind::Label | Kind::Not | Kind::Dag => return Ok(found),
        };
        if memchr::memchr_iter(b'\n', &self.output[region.start..found.start]).count() == wanted_newlines {
            return Ok(found);
        }
        Err(self.not_found(
            goal,
            region,
            &format!("its first match is on line {}", self.line_at(found.start)),
        ))
    }

    /// Matches `-DAG` directives so that none overlap, and returns the span of them all.
    fn match_in_any_order(&mut self, group: &[Directive], region: Range<usize>) -> Outcome<Range<usize>> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let mut from = region.start;
            loop {
                let found = self.expect(directive, from..region.end)?;
                let next = taken.partition_point(|other| other.end <= found.start);
                match taken.get(next).filter(|other| other.start < found.end) {
                    Some(overlapped) => from = overlapped.end,
                    None => break taken.insert(next, found),
                }
            }
        }
        Ok(taken[0].start..taken[taken.len() - 1].end)
    }

    fn forbid(&mut self, directives: &[Directive], region: Range<usize>) -> Outcome<()> {
        directives.iter().try_for_each(|directive| match self.find(directive, region.clone())? {
            Some(found) => Err(self.mismatch(directive, "the output has it", found.start, "it is here")),
            None => Ok(()),
        })
    }

    fn expect(&mut self, directive: &Directive, region: Range<usize>) -> Outcome<Range<usize>> {
        self.find(directive, region.clone())?.ok_or_else(|| self.not_found(directive, region, "not found"))
    }

    fn find(&mut self, directive: &Directive, region: Range<usize>) -> Outcome<Option<Range<usize>>> {
        let start = region.start;
        match self.searcher.find(&directive.pattern, &self.output[region]) {
            Ok(found) => Ok(found.map(|found| start + found.start..start + found.end)),
            Err(reason) => Err(self.mismatch(directive, &reason, start, "the search starts here")),
        }
    }

    fn not_found(&self, directive: &Directive, region: Range<usize>, reason: &str) -> Mismatch {
        let mut lines =
            self.output[region.clone()].split(|&byte| byte == b'\n').scan(region.start, |start, line| {
                Some((std::mem::replace(start, *start + line.len() + 1), String::from_utf8_lossy(line)))
            });
        let (line, note) = match directive.kind {
            Kind::Same => (lines.next(), "it should be on this line"),
            Kind::Next | Kind::Empty => (lines.nth(1), "it should be on this line"),
            _ => {
                let example = self.searcher.example(&directive.pattern);
                let distance = |line: &str| (1000.0 * (1.0 - strsim::sorensen_dice(&example, line))) as u32;
                (lines.take(NEAREST_LINES).min_by_key(|(_, line)| distance(line)), "the nearest line")
            }
        };
        self.mismatch(directive, reason, line.map_or(region.end, |(start, _)| start), note)
    }

    fn mismatch(
        &self,
        directive: &Directive,
        reason: &str,
        at: usize,
        output_note: &'static str,
    ) -> Mismatch {
        let mut clauses = vec![format!("{}: {reason}", directive.name)];
        clauses.extend(self.searcher.describe_uses(&directive.pattern));
        Mismatch {
            offset: directive.offset,
            message: clauses.join("; "),
            output_line: self.line_at(at),
            output_note,
        }
    }

    fn line_at(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.output[..offset]).count() + 1
    }
}
