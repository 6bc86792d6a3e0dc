//! One flag and one environment variable for each policy key.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, Command};

use crate::config::policy_keys::{EXCLUDE_KEY, POLICY_KEYS, PolicyKey, PolicyLayer, ValueType};
use crate::sizing::policy::Policy;

fn build_flag(PolicyKey { name, value_type, default, help, set_value }: PolicyKey) -> Arg {
    let variable = format!("RIGHTSIZE_{}", name.to_uppercase().replace('-', "_"));
    let help = default.map_or_else(|| help.to_owned(), |default| format!("{help} [default: {default}]"));
    let flag = Arg::new(name).long(name).env(variable).hide_env(true).help(help).help_heading("Policy");
    let value_name = match value_type {
        ValueType::Choice(choices) => {
            return flag.value_name("NAME").value_parser(PossibleValuesParser::new(choices));
        }
        ValueType::Boolean => "BOOL",
        ValueType::Percentile => "N",
        ValueType::Percent => "PERCENT",
        ValueType::Quantity => "QUANTITY",
        ValueType::Duration => "DURATION",
        ValueType::MemoryLimitRule => "RULE",
    };
    flag.value_name(value_name)
        .value_parser(move |text: &str| set_value(&mut Policy::default(), text).map(|()| text.to_owned()))
}

impl clap::Args for PolicyLayer {
    fn augment_args(command: Command) -> Command {
        command.args(POLICY_KEYS.into_iter().filter(|key| key.name != EXCLUDE_KEY).map(build_flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for PolicyLayer {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(
            POLICY_KEYS
                .iter()
                .enumerate()
                .filter(|(_, key)| key.name != EXCLUDE_KEY)
                .filter_map(|(index, key)| Some((index, matches.get_one::<String>(key.name)?.clone())))
                .collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|layer| self.0.extend(layer.0))
    }
}
