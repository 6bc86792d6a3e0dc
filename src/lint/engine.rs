//! Runs each rule on the inputs that its check requires.

use rayon::prelude::*;

use super::context::{LintInputs, RuleInputs};
use super::error::LintError;
use super::rule::{Check, Rule};
use super::usage::UsageInput;
use super::violation::Violation;
use super::{rules, selection};

/// Bounds memory use: each finding occupies up to 2 kB until it is printed.
const MAX_FINDING_COUNT: usize = 200_000;

/// A violation, with its rule and the index of the object that it is reported on.
pub struct RuleMatch {
    pub rule: &'static Rule,
    pub object_index: usize,
    pub violation: Violation,
}

/// Runs the enabled rules, and returns the matches sorted by object index.
pub fn run_rules(
    rule_inputs: RuleInputs,
    selection: &selection::Selection,
    usage: Option<UsageInput>,
) -> crate::error::Result<Vec<RuleMatch>> {
    let (objects, inputs) = (rule_inputs.objects, LintInputs::new(rule_inputs)?);
    let build_match = |rule, object_index: usize, violation: Violation| RuleMatch {
        rule,
        object_index: violation.object_index.unwrap_or(object_index),
        violation,
    };
    let mut rule_matches = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        for (rule_name, violation) in &object.violations {
            rule_matches.push(build_match(rules::find_rule(rule_name)?, index, violation.clone()));
        }
    }
    rule_matches.par_extend(inputs.workloads.par_iter().flat_map_iter(|context| {
        rules::ALL.iter().flat_map(move |rule| {
            let violations = match rule.check {
                Check::Workload(check) => check(context),
                Check::Pod(check) if context.is_complete => check(context),
                _ => Vec::new(),
            };
            violations.into_iter().map(move |violation| build_match(rule, context.object_index, violation))
        })
    }));
    let batches = usage.map(|usage| usage.size_workloads(&inputs)).transpose()?.unwrap_or_default();
    for rule in rules::ALL {
        match rule.check {
            Check::Inputs(check) => rule_matches
                .extend(check(&inputs).into_iter().map(|violation| build_match(rule, 0, violation))),
            Check::Usage(check) => {
                for sized in batches.iter().flat_map(|batch| batch.iter_containers(&inputs)) {
                    rule_matches.extend(
                        check(&sized)
                            .into_iter()
                            .map(|violation| build_match(rule, sized.context.object_index, violation)),
                    );
                }
            }
            _ => {}
        }
    }
    rule_matches.retain(|RuleMatch { rule, object_index, violation }| {
        !selection::is_ignored_by_annotation(&objects[*object_index], rule, violation.container.as_deref())
    });
    rule_matches.retain(|rule_match| selection.get_severity(rule_match.rule).is_some());
    if rule_matches.len() > MAX_FINDING_COUNT {
        return Err(LintError::TooManyFindings { count: rule_matches.len(), limit: MAX_FINDING_COUNT }.into());
    }
    rule_matches.sort_by_key(|rule_match| rule_match.object_index);
    Ok(rule_matches)
}
