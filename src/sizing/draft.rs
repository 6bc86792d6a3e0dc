//! The intermediate requests and limits, each with the floor and ceiling that guards have set.

use crate::k8s::resource::{Amount, Field, PerResource, RequestAndLimit, Resource, Resources};

/// Represents a missing limit; a missing request is zero. Adding a request is therefore an increase, and
/// adding a limit is a decrease.
pub const UNLIMITED: Amount = Amount(u64::MAX);

const MIN_INCREASE_FACTOR: f64 = 1.05;

/// One request or limit, with its current value, its recommended value and its allowed range.
#[derive(Clone, Copy, Debug)]
pub struct BoundedValue {
    resource: Resource,
    /// A current value between a new floor and this multiple of the floor is unchanged.
    tolerance_factor: f64,
    /// The effective current value, after defaulting.
    pub current: Amount,
    pub value: Amount,
    pub floor: Amount,
    pub ceiling: Amount,
}

impl BoundedValue {
    pub fn new(resource: Resource, current: Amount, tolerance_factor: f64) -> Self {
        Self { resource, tolerance_factor, current, value: current, floor: Amount::ZERO, ceiling: UNLIMITED }
    }

    /// Applies `floor`, overriding any earlier ceiling. Returns true if the value increased.
    pub fn apply_floor(&mut self, floor: Amount) -> bool {
        self.floor = self.floor.max(floor);
        let is_increased = self.value < floor;
        if is_increased {
            self.value = self.select_value_at_least(floor);
        }
        self.ceiling = self.ceiling.max(self.value);
        is_increased
    }

    /// Returns the current value if it is at least `floor` and within `tolerance_factor` of it, else `floor`
    /// rounded up. This makes sizing idempotent.
    pub fn select_value_at_least(&self, floor: Amount) -> Amount {
        let rounded_floor = self.resource.round_up_amount(floor);
        if (floor..=rounded_floor.scale_by(self.tolerance_factor)).contains(&self.current) {
            self.current
        } else {
            rounded_floor
        }
    }

    /// Applies `ceiling`, overriding any earlier floor. Returns true if the value decreased.
    pub fn apply_ceiling(&mut self, ceiling: Amount) -> bool {
        (self.ceiling, self.floor) = (self.ceiling.min(ceiling), self.floor.min(ceiling));
        let is_decreased = self.value > ceiling;
        self.value = self.value.min(ceiling);
        is_decreased
    }

    /// Uses the current value as a floor. Returns true if the value increased.
    pub fn forbid_decrease(&mut self) -> bool {
        self.apply_floor(self.current)
    }

    /// Forbids a decrease below `floor` without increasing the current value. An unset request is raised to
    /// at least `floor`.
    pub fn limit_decrease(&mut self, floor: Amount) -> bool {
        self.apply_floor(self.cap_at_current(floor))
    }

    pub fn cap_at_current(&self, floor: Amount) -> Amount {
        if self.current == Amount::ZERO { floor } else { floor.min(self.current) }
    }

    pub fn freeze(&mut self) {
        self.forbid_decrease();
        self.apply_ceiling(self.current);
    }

    /// Whether `new_value` exceeds the current value times [`MIN_INCREASE_FACTOR`].
    pub fn is_significant_increase(&self, new_value: Amount) -> bool {
        new_value > self.current.scale_by(MIN_INCREASE_FACTOR)
    }

    /// Whether this is a limit that the container does not currently have.
    pub fn is_added_limit(&self) -> bool {
        self.current == UNLIMITED && self.value != UNLIMITED
    }

    pub fn is_increased(&self) -> bool {
        self.value > self.current
    }

    pub fn is_decreased(&self) -> bool {
        self.value < self.current
    }
}

/// Returns `None` if `amount` represents a missing request or limit.
pub fn to_optional_amount(amount: Amount) -> Option<Amount> {
    (amount != UNLIMITED && amount != Amount::ZERO).then_some(amount)
}

/// Returns [`UNLIMITED`] if the limit is unset or zero.
fn get_effective_limit(values: RequestAndLimit) -> Amount {
    values.limit.filter(|limit| *limit > Amount::ZERO).unwrap_or(UNLIMITED)
}

/// The recommendation for one container while guards adjust it.
#[derive(Clone, Debug)]
pub struct ResourceDraft {
    pub request: PerResource<BoundedValue>,
    pub limit: PerResource<BoundedValue>,
    pub oom_floor: Option<Amount>,
    pub is_patchable: bool,
    /// The requests from the strategy and the tolerance band, before any guard.
    pub proposed_requests: PerResource<Amount>,

    /// The current values after defaulting. Distinguishes zero from unset.
    current_resources: Resources,
}

impl ResourceDraft {
    pub fn new(
        current_resources: Resources,
        request_tolerance_factor: f64,
        limit_tolerance_factor: f64,
    ) -> Self {
        Self {
            request: PerResource::from_fn(|resource| {
                BoundedValue::new(
                    resource,
                    current_resources[resource].request.unwrap_or_default(),
                    request_tolerance_factor,
                )
            }),
            limit: PerResource::from_fn(|resource| {
                BoundedValue::new(
                    resource,
                    get_effective_limit(current_resources[resource]),
                    limit_tolerance_factor,
                )
            }),
            oom_floor: None,
            is_patchable: true,
            proposed_requests: PerResource::default(),

            current_resources,
        }
    }

    pub fn get_value(&self, resource: Resource, field: Field) -> &BoundedValue {
        match field {
            Field::Request => &self.request[resource],
            Field::Limit => &self.limit[resource],
        }
    }

    pub fn get_value_mut(&mut self, resource: Resource, field: Field) -> &mut BoundedValue {
        match field {
            Field::Request => &mut self.request[resource],
            Field::Limit => &mut self.limit[resource],
        }
    }

    /// Sets the values regardless of floors and ceilings, as admission control does.
    pub fn override_values(&mut self, resource: Resource, values: RequestAndLimit) {
        self.request[resource].value = values.request.unwrap_or_default();
        self.limit[resource].value = get_effective_limit(values);
    }

    /// Forbids decreasing the request and the limit of `resource`.
    pub fn forbid_decrease(&mut self, resource: Resource) {
        self.request[resource].forbid_decrease();
        self.limit[resource].forbid_decrease();
    }

    pub fn forbid_all_decreases(&mut self) {
        self.forbid_decrease(Resource::Cpu);
        self.forbid_decrease(Resource::Memory);
    }

    pub fn freeze(&mut self, resource: Resource) {
        self.request[resource].freeze();
        self.limit[resource].freeze();
    }

    pub fn has_changes(&self, resource: Resource) -> bool {
        self.get_recommended_resources()[resource] != self.current_resources[resource]
    }

    pub fn get_current_resources(&self) -> Resources {
        self.current_resources
    }

    pub fn get_recommended_resources(&self) -> Resources {
        PerResource::from_fn(|resource| {
            let get_amount = |field| match self.get_value(resource, field) {
                bounded if bounded.value == bounded.current => self.current_resources[resource][field],
                bounded => Some(bounded.value).filter(|value| *value != UNLIMITED),
            };
            RequestAndLimit { request: get_amount(Field::Request), limit: get_amount(Field::Limit) }
        })
    }
}
