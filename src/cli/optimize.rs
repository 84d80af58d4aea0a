//! The main job: read, run passes, print.

use annotate_snippets::Level;
use anyhow::{Result, bail};

use super::console::Console;
use super::settings::Settings;
use super::source::Source;
use super::{diagnostic, output, stats};
use crate::analysis::ModuleFacts;
use crate::{pipeline, text};

pub fn run(settings: &Settings, console: &mut Console) -> Result<()> {
    let [input] = &settings.inputs[..] else { bail!("give one input") };
    let source = Source::load(input, console.input)?;
    let options = &settings.options;
    let trust_types = !settings.verify_input && !settings.verify_passes;
    let read_options = text::ReadOptions { types: options.types.clone(), trust_types, ..Default::default() };
    let mut modules = text::read(&source.text, &read_options)
        .map_err(|error| console.error_at(&source, error.offset, &error.message))?;
    let mut all_facts = Vec::new();
    for module in &mut modules {
        let mut facts = ModuleFacts::new(module, &options.types);
        let passes = settings.passes(module.stage);
        let options = pipeline::Options { print: options.print.for_module(module), ..options.clone() };
        let reports = pipeline::run(module, &mut facts, &passes, &options)?;
        for report in &reports {
            console.out.write_all(report.dump.as_bytes())?;
            for remark in &report.remarks {
                let title = Level::INFO.with_name("remark").primary_title(&remark.message);
                let mut groups = vec![diagnostic::excerpt(title, &source, remark.site.offset as usize, None)];
                groups.extend(remark.steps.iter().map(|step| {
                    let title = Level::NOTE.primary_title(&step.message);
                    diagnostic::excerpt(title, &source, step.site.offset as usize, None)
                }));
                console.say(&diagnostic::render(&groups, console.color));
            }
        }
        if settings.stats {
            console.say(&stats::table(&passes, &reports));
        }
        all_facts.push(facts);
    }
    output::write_to(&settings.output, console.out, |sink| {
        let mut parts = modules.iter().zip(&all_facts);
        parts.try_for_each(|(module, facts)| text::print_module(module, &facts.types, options.print, sink))
    })?;
    if console.owns_process {
        std::mem::forget((modules, all_facts, source));
    }
    Ok(())
}
