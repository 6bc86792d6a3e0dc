//! Decodes Prometheus XOR chunks: timestamps are delta-of-delta encoded, and each value is XORed with the
//! previous one.

use crate::sizing::usage::series::Sample;

/// The error for a truncated or malformed chunk.
#[derive(Debug, PartialEq, Eq)]
pub struct CorruptChunk;

/// Returns zeros past the end of `bytes`, so that one bounds check after the decoding loop suffices.
struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl BitReader<'_> {
    /// Returns at least the next 57 bits, left-aligned, without advancing.
    #[inline(always)]
    fn peek_word(&self) -> u64 {
        let byte_offset = self.position / 8;
        let word = self.bytes.get(byte_offset..byte_offset + 8).and_then(|word| word.try_into().ok());
        u64::from_be_bytes(word.unwrap_or_else(|| read_padded_word(self.bytes, byte_offset)))
            << (self.position % 8)
    }

    /// Reads `bit_count` bits, from 1 to 64.
    #[inline(always)]
    fn read_bits(&mut self, bit_count: u32) -> u64 {
        let mut read_within_word = |bit_count: u32| {
            let bits = self.peek_word() >> (64 - bit_count);
            self.position += bit_count as usize;
            bits
        };
        if bit_count <= 57 {
            read_within_word(bit_count)
        } else {
            read_within_word(bit_count - 32) << 32 | read_within_word(32)
        }
    }

    #[inline(always)]
    fn read_varint(&mut self) -> Result<u64, CorruptChunk> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.read_bits(8);
            number |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(CorruptChunk)
    }

    /// Returns the delta of deltas and the following word, of which at least 33 bits are valid. A prefix of
    /// up to four 1 bits encodes the width.
    #[inline(always)]
    fn read_delta_of_delta(&mut self) -> (i64, u64) {
        let word = self.peek_word();
        let (prefix_length, width) = match word >> 60 {
            0..=0b0111 => {
                self.position += 1;
                return (0, word << 1);
            }
            0b1000..=0b1011 => (2, 14),
            0b1100 | 0b1101 => (3, 17),
            0b1110 => (4, 20),
            _ => {
                self.position += 4;
                return (self.read_bits(64) as i64, self.peek_word());
            }
        };
        self.position += prefix_length + width;
        // Unlike two's complement, the range has one more positive value than negative values.
        let decremented_bits = (word << prefix_length).wrapping_sub(1 << (64 - width));
        ((decremented_bits as i64 >> (64 - width)) + 1, word << (prefix_length + width))
    }
}

#[cold]
fn read_padded_word(bytes: &[u8], byte_offset: usize) -> [u8; 8] {
    std::array::from_fn(|index| bytes.get(byte_offset + index).copied().unwrap_or(0))
}

/// Appends the samples of `chunk` to `samples`, omitting stale markers and other non-finite values.
pub fn decode_chunk(chunk: &[u8], samples: &mut Vec<Sample>) -> Result<(), CorruptChunk> {
    let (sample_count, bytes) = chunk.split_first_chunk().ok_or(CorruptChunk)?;
    let (sample_count, mut reader) =
        (usize::from(u16::from_be_bytes(*sample_count)), BitReader { bytes, position: 0 });
    // A sample occupies at least two bits.
    if sample_count == 0 || sample_count > bytes.len() * 4 {
        return if sample_count == 0 { Ok(()) } else { Err(CorruptChunk) };
    }
    let zigzag = reader.read_varint()?;
    let (mut millis, mut value) = ((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64), reader.read_bits(64));
    let mut delta_millis = if sample_count > 1 { reader.read_varint()? as i64 } else { 0 };
    let (mut word, mut width, mut trailing_zeros) = (reader.peek_word(), 64, 0);

    let (mut write_index, end) = (samples.len(), samples.len() + sample_count);
    samples.resize(end, (0.0, 0.0));
    for index in 1..=sample_count {
        samples[write_index] = (millis as f64 / 1000.0, f64::from_bits(value));
        write_index += usize::from(value << 1 < f64::INFINITY.to_bits() << 1);
        if index == sample_count {
            break;
        }
        if index > 1 {
            let delta_of_delta;
            (delta_of_delta, word) = reader.read_delta_of_delta();
            delta_millis = delta_millis.wrapping_add(delta_of_delta);
        }
        millis = millis.wrapping_add(delta_millis);
        // Control bits. 0: value unchanged. 10: XOR bits with the previous width and offset. 11: a 5-bit
        // leading zero count, a 6-bit width, then the XOR bits.
        if word >> 63 == 0 {
            reader.position += 1;
            continue;
        }
        if word >> 62 == 0b11 {
            width = ((word >> 51) as u32).wrapping_sub(1) % 64 + 1;
            trailing_zeros = (64 - width).checked_sub((word >> 57) as u32 % 32).ok_or(CorruptChunk)?;
            reader.position += 11;
        }
        reader.position += 2;
        value ^= reader.read_bits(width) << trailing_zeros;
    }
    samples.truncate(write_index);
    if reader.position <= bytes.len() * 8 { Ok(()) } else { Err(CorruptChunk) }
}
