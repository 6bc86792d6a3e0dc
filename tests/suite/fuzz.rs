//! Corrupt input may be rejected, but must not cause a panic or an allocation out of proportion to its size.

use kubectl_rightsize::k8s::quantity::Quantity;
use kubectl_rightsize::sizing;
use kubectl_rightsize::sizing::policy::Policy;
use kubectl_rightsize::sources::prometheus::xor;
use kubectl_rightsize::sources::snapshot::file;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

const SNAPSHOT_HEADER_BYTES: usize = 12;

proptest! {
    #![proptest_config(crate::create_seeded_config(3000))]

    #[test]
    fn xor_decode_bounds_the_sample_count_on_arbitrary_bytes(
        sample_count in 0_u16..200,
        payload in vec(prop_oneof![any::<u8>(), Just(0), Just(0xff)], 0..300),
    ) {
        let mut samples = Vec::new();
        let _ = xor::decode_chunk(&[&sample_count.to_be_bytes()[..], &payload].concat(), &mut samples);
        prop_assert!(samples.len() <= payload.len() * 4);
    }

    #[test]
    fn parsed_quantity_round_trips_through_display(text in r"[-+. 0-9eEiKMGmé]{0,40}") {
        if let Ok(quantity) = text.parse::<Quantity>() {
            prop_assert_eq!(
                quantity.to_string().parse::<Quantity>().unwrap().thousandths,
                quantity.thousandths
            );
        }
    }
}

proptest! {
    #![proptest_config(crate::create_seeded_config(300))]

    /// Mutates the payload before compression, as a faulty writer would, so that the checksum does not detect
    /// it.
    #[test]
    fn mutated_snapshot_is_rejected_or_sized_without_panic(
        mutations in vec((any::<Index>(), any::<u8>()), 1..6),
    ) {
        let snapshot_bytes = include_bytes!("../data/format-1.snapshot");
        let (header, compressed) = snapshot_bytes.split_at(SNAPSHOT_HEADER_BYTES);
        let mut decompressed = zstd::decode_all(compressed).unwrap();
        // Most bytes are samples, so target the bytes after field names, which control decoding.
        let value_offsets: Vec<_> = (1..decompressed.len())
            .filter(|offset| {
                decompressed[offset - 1].is_ascii_lowercase()
                    && decompressed[offset - 2.min(*offset)].is_ascii_lowercase()
                    && !decompressed[*offset].is_ascii_lowercase()
            })
            .collect();
        for (index, byte) in mutations {
            let offset = (index.get(&value_offsets) + usize::from(byte % 3)).min(decompressed.len() - 1);
            decompressed[offset] = byte;
        }
        let mutated_file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&mutated_file, [header, &zstd::encode_all(&decompressed[..], 1).unwrap()].concat())
            .unwrap();
        if let Ok(snapshot) = file::read_snapshot(mutated_file.path()) {
            prop_assert_eq!(
                sizing::compute_report(&snapshot, &|_, _| Ok(Policy::default())).workloads.len(),
                snapshot.workloads.len()
            );
        }
    }
}
