//! The flags that price, filter, sort and group a report.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::config::Config;
use crate::k8s::resource::PerResource;
use crate::sizing::advice::Status;
use crate::sizing::report_view::{Grouping, Price, SortKey, ViewOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
#[group(id = "report")]
pub struct ReportArgs {
    /// Only containers with these statuses
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = build_status_parser())]
    status: Vec<Status>,
    /// The sort key, in descending order [default: change; name for json, yaml and csv]
    #[arg(long, value_name = "KEY")]
    sort_by: Option<SortKey>,
    /// Only the first N containers; totals still count all
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Add totals by `namespace`, or by `label:KEY`
    #[arg(long, value_name = "KEY")]
    group_by: Option<Grouping>,
    /// The price of a core for an hour [default: 0.03]
    #[arg(long, value_name = "PRICE", env = "RIGHTSIZE_CPU_PRICE", hide_env = true)]
    cpu_price: Option<Price>,
    /// The price of a GiB for an hour [default: 0.004]
    #[arg(long, value_name = "PRICE", env = "RIGHTSIZE_MEMORY_PRICE", hide_env = true)]
    memory_price: Option<Price>,
    /// The currency of those prices; nothing is converted [default: USD]
    #[arg(long, value_name = "NAME", env = "RIGHTSIZE_CURRENCY", hide_env = true)]
    currency: Option<String>,
}

impl clap::ValueEnum for SortKey {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Change, Self::Savings, Self::Risk, Self::Cost, Self::Cpu, Self::Memory, Self::Name]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Change => "change",
            Self::Savings => "savings",
            Self::Risk => "risk",
            Self::Cost => "cost",
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::Name => "name",
        }))
    }
}

fn build_status_parser() -> impl TypedValueParser<Value = Status> {
    // Also accept `under` and `over`, which the table prints.
    let to_possible_value =
        |status: Status| PossibleValue::new(status.as_str()).aliases(status.get_abbreviation());
    let parse_status = move |name: String| {
        Status::ALL
            .into_iter()
            .find(|status| to_possible_value(*status).matches(&name, false))
            .expect("`PossibleValuesParser` accepts only the name of a status")
    };
    PossibleValuesParser::new(Status::ALL.map(to_possible_value)).map(parse_status)
}

impl ReportArgs {
    pub fn to_view_options(&self, config: &Config) -> ViewOptions {
        let flag_prices = PerResource { cpu: self.cpu_price, memory: self.memory_price };
        ViewOptions {
            prices: config.resolve_prices(flag_prices, self.currency.as_deref()),
            statuses: self.status.clone(),
            grouping: self.group_by.clone(),
            sort_key: self.sort_by,
            top: self.top,
        }
    }
}
