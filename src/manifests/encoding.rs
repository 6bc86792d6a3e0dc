//! Lossless conversion between a file's bytes and text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// kubectl accepts invalid UTF-8, such as a Latin-1 letter in a comment. Each invalid byte is mapped to this
/// code point plus the byte's value, in a private use area.
const RAW_BYTE_BASE: u32 = 0x10_FE00;

fn to_raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(RAW_BYTE_BASE)?).ok()
}

/// Keeps the byte order mark in the text, so that it is written back. The text is `None` for malformed
/// UTF-16.
pub fn decode_text(bytes: Vec<u8>) -> (Option<String>, &'static Encoding) {
    let encoding = Encoding::for_bom(&bytes).map_or(UTF_8, |(encoding, _)| encoding);
    if encoding != UTF_8 {
        return (
            encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(Into::into),
            encoding,
        );
    }
    // Only code points in plane 16, which contains the escape range, start with 0xF4.
    if !bytes.contains(&0xF4) && std::str::from_utf8(&bytes).is_ok() {
        return (String::from_utf8(bytes).ok(), encoding);
    }
    let (mut text, escape_byte) =
        (String::new(), |byte: &u8| char::from_u32(RAW_BYTE_BASE + u32::from(*byte)));
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match to_raw_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape_byte)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape_byte));
    }
    (Some(text), encoding)
}

pub fn encode_text(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding != UTF_8 {
        let to_bytes = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        return text.encode_utf16().flat_map(to_bytes).collect();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match to_raw_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decode_and_encode_restore_every_byte() {
        for bytes in [&b"caf\xe9 \xc3\xa9 \xff"[..], "\u{10fee9}".as_bytes(), b"\xff\xfea\0"] {
            let (text, encoding) = decode_text(bytes.to_vec());
            assert_eq!(encode_text(&text.unwrap(), encoding), bytes);
        }
    }
}
