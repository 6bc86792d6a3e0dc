//! Conversion between a model type and its record, the corresponding serialization type.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::k8s::kind::Kind;
use crate::k8s::resource::{Amount, PerResource};

/// A model type that a snapshot file stores.
pub trait Stored: Sized {
    type Record: Serialize + DeserializeOwned;

    fn into_record(self) -> Self::Record;
    fn from_record(record: Self::Record) -> Self;
}

/// Declares the record of a struct, mapping each stored name to a model field. An omitted or misspelled model
/// field is a compile error, so a rename in the model cannot change the file format.
/// Fields under `optional` may be absent from a file, and then take the default of their model type. Fields
/// under `derived` are not stored: they are computed after loading.
macro_rules! struct_record {
    ($model:ident as $record:ident { $($name:literal => $field:ident: $type:ty,)* }
     $(optional { $($optional_name:literal => $optional_field:ident: $optional_type:ty,)* })?
     $(derived { $($derived_field:ident,)* })?) => {
        #[doc = concat!("The record of a `", stringify!($model), "`.")]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $record {
            $(#[serde(rename = $name)] $field: <$type as Stored>::Record,)*
            $($(
                #[serde(rename = $optional_name)]
                $optional_field: Option<<$optional_type as Stored>::Record>,
            )*)?
        }

        impl Stored for $model {
            type Record = $record;

            fn into_record(self) -> $record {
                $record {
                    $($field: self.$field.into_record(),)*
                    $($($optional_field: Some(self.$optional_field.into_record()),)*)?
                }
            }

            fn from_record(record: $record) -> Self {
                Self {
                    $($field: Stored::from_record(record.$field),)*
                    $($($optional_field:
                        record.$optional_field.map(Stored::from_record).unwrap_or_default(),)*)?
                    $($($derived_field: Default::default(),)*)?
                }
            }
        }
    };
}

/// Declares the record of an enum whose variants have at most one field.
macro_rules! enum_record {
    ($model:ident as $record:ident { $($name:literal => $variant:ident $(($field:ident: $type:ty))?,)* }) => {
        #[doc = concat!("The record of a `", stringify!($model), "`.")]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $record {
            $(#[serde(rename = $name)] $variant $((<$type as Stored>::Record))?,)*
        }

        impl Stored for $model {
            type Record = $record;

            fn into_record(self) -> $record {
                match self {
                    $(Self::$variant $(($field))? => $record::$variant $(($field.into_record()))?,)*
                }
            }

            fn from_record(record: $record) -> Self {
                match record {
                    $($record::$variant $(($field))? => Self::$variant $((Stored::from_record($field)))?,)*
                }
            }
        }
    };
}

pub(super) use {enum_record, struct_record};

macro_rules! primitive_records {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            type Record = Self;

            fn into_record(self) -> Self {
                self
            }

            fn from_record(record: Self) -> Self {
                record
            }
        }
    )*};
}

primitive_records!(bool, u16, u32, u64, i64, f64, String);

impl Stored for Amount {
    type Record = u64;

    fn into_record(self) -> u64 {
        self.0
    }

    fn from_record(record: u64) -> Self {
        Self(record)
    }
}

impl<T: Stored> Stored for Option<T> {
    type Record = Option<T::Record>;

    fn into_record(self) -> Self::Record {
        self.map(T::into_record)
    }

    fn from_record(record: Self::Record) -> Self {
        record.map(T::from_record)
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Record = Vec<T::Record>;

    fn into_record(self) -> Self::Record {
        self.into_iter().map(T::into_record).collect()
    }

    fn from_record(record: Self::Record) -> Self {
        record.into_iter().map(T::from_record).collect()
    }
}

impl<T: Stored + Ord> Stored for BTreeSet<T> {
    type Record = Vec<T::Record>;

    fn into_record(self) -> Self::Record {
        self.into_iter().map(T::into_record).collect()
    }

    fn from_record(record: Self::Record) -> Self {
        record.into_iter().map(T::from_record).collect()
    }
}

impl<T: Stored> Stored for BTreeMap<String, T> {
    type Record = BTreeMap<String, T::Record>;

    fn into_record(self) -> Self::Record {
        self.into_iter().map(|(key, value)| (key, value.into_record())).collect()
    }

    fn from_record(record: Self::Record) -> Self {
        record.into_iter().map(|(key, value)| (key, T::from_record(value))).collect()
    }
}

/// The record of a [`PerResource`].
#[derive(Serialize, Deserialize)]
pub struct PerResourceRecord<T> {
    cpu: T,
    memory: T,
}

impl<T: Stored> Stored for PerResource<T> {
    type Record = PerResourceRecord<T::Record>;

    fn into_record(self) -> Self::Record {
        PerResourceRecord { cpu: self.cpu.into_record(), memory: self.memory.into_record() }
    }

    fn from_record(record: Self::Record) -> Self {
        Self { cpu: T::from_record(record.cpu), memory: T::from_record(record.memory) }
    }
}

impl Stored for Kind {
    type Record = String;

    fn into_record(self) -> String {
        self.into()
    }

    fn from_record(record: String) -> Self {
        record.into()
    }
}
