//! `--only`, for `patch` and `apply`.

use crate::k8s::resource::PerResource;
use crate::sizing::policy::Restrictions;

#[derive(clap::Args)]
pub struct OnlyArgs {
    /// Include only these changes; may be repeated
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    only: Vec<ChangeFilter>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ChangeFilter {
    Raises,
    Cpu,
    Memory,
}

impl OnlyArgs {
    pub fn to_restrictions(&self) -> Restrictions {
        let has_filter = |filter| self.only.contains(&filter);
        let is_selected =
            PerResource { cpu: has_filter(ChangeFilter::Cpu), memory: has_filter(ChangeFilter::Memory) };
        Restrictions::from_selection(has_filter(ChangeFilter::Raises), is_selected)
    }
}
