//! The result of a floor guard.

use crate::k8s::resource::{Amount, Field, Resource};
use crate::sizing::draft::ResourceDraft;

/// The lower bound of one request or limit.
#[derive(Clone, Copy)]
pub enum Floor {
    /// The current value. A missing limit is not added.
    Current,
    /// The lower of this amount and the current value.
    NoDecreaseBelow(Amount),
    /// This amount, even if that is an increase.
    AtLeast(Amount),
}

/// The floors that one guard sets, and the note that explains them.
pub struct FloorSet<Note> {
    floors: Vec<(Resource, Field, Floor)>,
    note: Note,
}

impl<Note> FloorSet<Note> {
    pub fn new(note: Note) -> Self {
        Self { floors: Vec::new(), note }
    }

    pub fn with_floor(mut self, resource: Resource, field: Field, floor: Floor) -> Self {
        self.floors.push((resource, field, floor));
        self
    }

    /// Forbids decreasing the request and the limit of `resource`.
    pub fn forbid_decrease(self, resource: Resource) -> Self {
        Field::ALL.into_iter().fold(self, |floors, field| floors.with_floor(resource, field, Floor::Current))
    }

    pub fn forbid_all_decreases(self) -> Self {
        Resource::ALL.into_iter().fold(self, Self::forbid_decrease)
    }

    pub fn map_note<Mapped>(self, convert: impl FnOnce(Note) -> Mapped) -> FloorSet<Mapped> {
        FloorSet { floors: self.floors, note: convert(self.note) }
    }

    /// Applies the floors to `draft`, and returns the note.
    pub fn apply_to(self, draft: &mut ResourceDraft) -> Note {
        for (resource, field, floor) in self.floors {
            let bounded = draft.get_value_mut(resource, field);
            match floor {
                Floor::Current => bounded.forbid_decrease(),
                Floor::NoDecreaseBelow(amount) => bounded.limit_decrease(amount),
                Floor::AtLeast(amount) => bounded.apply_floor(amount),
            };
        }
        self.note
    }
}

/// Returns a request floor with its note, or `None` if the proposed request already satisfies `floor`.
/// `build_note` receives the lowest request that the floor allows.
pub fn limit_request_decrease<Note>(
    draft: &ResourceDraft,
    resource: Resource,
    floor: Amount,
    build_note: impl FnOnce(Amount) -> Note,
) -> Option<FloorSet<Note>> {
    let request = &draft.request[resource];
    let effective_floor = request.cap_at_current(floor);
    (effective_floor > draft.proposed_requests[resource]).then(|| {
        let note = build_note(request.select_value_at_least(effective_floor));
        FloorSet::new(note).with_floor(resource, Field::Request, Floor::NoDecreaseBelow(floor))
    })
}
