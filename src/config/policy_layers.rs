//! Resolves a container's policy. In increasing precedence: the defaults, the config file, its rules,
//! environment variables and flags, and the workload's annotations.

use super::file::Config;
use super::policy_keys::PolicyLayer;
use crate::k8s::workload::{ANNOTATION_PREFIX, Container, Workload};
use crate::lint::IGNORE_KEY;
use crate::sizing::OOM_FLOOR_KEY;
use crate::sizing::error::InputError;
use crate::sizing::policy::Policy;

/// Combines the config file, flags and annotations into a `Policy`.
pub struct PolicyLayers<'a> {
    pub config: &'a Config,
    pub flags: &'a PolicyLayer,
}

impl PolicyLayers<'_> {
    fn merge_layers<'a>(&'a self, rules: impl Iterator<Item = &'a PolicyLayer>) -> Policy {
        let mut policy = Policy { thresholds: self.config.thresholds, ..Policy::default() };
        [&self.config.policy]
            .into_iter()
            .chain(rules)
            .chain([self.flags])
            .for_each(|layer| layer.apply_to(&mut policy));
        policy
    }

    /// Returns the policy for a container that matches no rule and has no annotation.
    pub fn resolve_base_policy(&self) -> Policy {
        self.merge_layers(std::iter::empty())
    }

    /// The annotation `rightsize/KEY` applies to all containers of `workload`, and `rightsize/KEY.CONTAINER`
    /// to one.
    pub fn resolve_policy(&self, workload: &Workload, container: &Container) -> Result<Policy, InputError> {
        let mut policy = self.merge_layers(
            self.config
                .rules
                .iter()
                .filter(|rule| rule.matches_container(workload, container))
                .map(|rule| &rule.policy),
        );
        policy.has_editable_source = self
            .config
            .operator_rules
            .iter()
            .any(|rule| workload.controller.is_some() && rule.may_apply_to(workload, &container.name));
        let is_policy_key =
            |name: &&str| *name != OOM_FLOOR_KEY && name.split('.').next() != Some(IGNORE_KEY);
        // Annotations are sorted, so a container-specific key follows and overrides the workload-wide key.
        for (annotation, text) in &workload.annotations {
            let Some(name) = annotation.strip_prefix(ANNOTATION_PREFIX).filter(is_policy_key) else {
                continue;
            };
            let (key, container_name) = name.split_once('.').unwrap_or((name, &container.name));
            if workload.template.containers.iter().all(|candidate| candidate.name != container_name) {
                return Err(InputError::UnknownContainer {
                    annotation: annotation.clone(),
                    container: container_name.to_owned(),
                });
            }
            let mut layer = PolicyLayer::default();
            layer.add_setting(key, text).map_err(|cause| InputError::InvalidAnnotation {
                annotation: annotation.clone(),
                source: cause.into(),
            })?;
            if container_name == container.name {
                layer.apply_to(&mut policy);
            }
        }
        Ok(policy)
    }
}
