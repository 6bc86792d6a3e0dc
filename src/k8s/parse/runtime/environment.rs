//! Resolves a container's environment variables from its spec and from ConfigMaps.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::command;
use super::regex::compile_regex;
use crate::k8s::Labels;
use crate::k8s::parse::objects::ContainerSpec;
use crate::k8s::runtime::MemorySetting;

/// ConfigMap data by namespace and name. The value is `None` if reading the ConfigMap is forbidden.
pub type ConfigMaps = HashMap<(String, String), Option<Labels>>;

/// Replaces the value of a variable that cannot be read.
pub(super) const UNKNOWN_VALUE: &str = "$";

/// Reads the containers of one namespace.
pub struct RuntimeReader<'a> {
    pub namespace: &'a str,
    pub config_maps: &'a ConfigMaps,
    /// User-defined settings, in addition to `BUILT_IN_SETTINGS`.
    pub memory_settings: &'a [MemorySetting],
}

/// A container's command line and variables.
pub(super) struct Environment<'a> {
    pub(super) spec: &'a ContainerSpec,
    pub(super) command_line: String,
    pub(super) variables: BTreeMap<String, &'a str>,
    /// A ConfigMap of `envFrom` that the user may not read.
    pub(super) forbidden_config_map: Option<&'a str>,
}

impl Environment<'_> {
    /// Replaces `$(NAME)`, `${NAME}` and `$NAME` by the variable's value.
    pub(super) fn expand_variables<'t>(&self, text: &'t str) -> Cow<'t, str> {
        static REFERENCE: LazyLock<Regex> = LazyLock::new(|| compile_regex(r"\$[({]?(\w+)[)}]?"));
        if !text.contains('$') {
            return text.into();
        }
        REFERENCE.replace_all(text, |captures: &Captures| {
            self.variables.get(&captures[1]).copied().unwrap_or(UNKNOWN_VALUE).to_owned()
        })
    }
}

impl<'a> RuntimeReader<'a> {
    pub(super) fn get_config_map(&self, name: &str) -> Option<&'a Option<Labels>> {
        self.config_maps.get(&(self.namespace.to_owned(), name.to_owned()))
    }

    pub(super) fn read_environment(&self, spec: &'a ContainerSpec) -> Environment<'a> {
        let (mut variables, mut forbidden_config_map) = (BTreeMap::new(), None);
        for (prefix, reference) in spec
            .env_from
            .iter()
            .filter_map(|env_from| Some((&env_from.prefix, env_from.config_map_ref.as_ref()?)))
        {
            match self.get_config_map(&reference.name) {
                Some(Some(data)) => variables
                    .extend(data.iter().map(|(key, value)| (format!("{prefix}{key}"), value.as_str()))),
                Some(None) => forbidden_config_map = Some(reference.name.as_str()),
                None => {}
            }
        }
        for variable in &spec.env {
            let value = variable.value_from.as_ref().map_or(Some(&variable.value), |source| {
                let reference = source.config_map_key_ref.as_ref()?;
                self.get_config_map(&reference.name)?.as_ref()?.get(&reference.key)
            });
            variables.insert(variable.name.clone(), value.map_or(UNKNOWN_VALUE, String::as_str));
        }
        Environment { spec, command_line: command::join_command_line(spec), variables, forbidden_config_map }
    }
}
