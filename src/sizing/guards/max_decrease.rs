//! `--max-decrease` spreads a large decrease over several runs.

use crate::k8s::resource::{Amount, Field};
use crate::sizing::draft::{ResourceDraft, UNLIMITED};
use crate::sizing::input::SizingInput;
use crate::sizing::note::{Note, RestrictionNote};

pub fn limit_decreases(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let (max_decrease, mut is_limited) = (input.policy.max_decrease, false);
    for (resource, field) in Field::ALL_WITH_RESOURCES {
        let bounded = draft.get_value_mut(resource, field);
        let floor = bounded.current.scale_by(1.0 - max_decrease);
        if bounded.current != UNLIMITED && floor > Amount::ZERO && bounded.value < floor {
            bounded.value = resource.round_up_amount(floor).min(bounded.current);
            bounded.floor = bounded.value;
            is_limited = true;
        }
    }
    is_limited.then(|| RestrictionNote::MaxDecrease { fraction: max_decrease }.into())
}
