//! Translating POSIX extended regular expressions, FileCheck's dialect, for the `regex` crate.

use std::fmt::Write;

/// Appends an expression that matches exactly these bytes.
pub fn push_literal(bytes: &[u8], regex: &mut String) {
    for &byte in bytes {
        if byte.is_ascii_alphanumeric() {
            regex.push(char::from(byte));
        } else {
            let _ = write!(regex, "\\x{byte:02x}");
        }
    }
}

/// The same expression, for bytes and with no capturing group.
pub fn translate(posix: &str) -> Result<String, String> {
    let mut regex = String::new();
    let mut rest = posix.as_bytes();
    let mut after_repetition = false;
    while let Some((&byte, tail)) = rest.split_first() {
        rest = tail;
        let is_bound = byte == b'{' && rest.first().is_some_and(u8::is_ascii_digit);
        let is_repetition = is_bound || b"*+?".contains(&byte);
        if std::mem::replace(&mut after_repetition, is_repetition) && is_repetition {
            return Err("one repetition follows another; POSIX has no lazy forms such as '*?'".into());
        }
        match byte {
            b'\\' => match rest.split_off_first() {
                None => return Err("the expression ends in a backslash".into()),
                Some(b'1'..=b'9') => return Err("use [[NAME]] in place of a numbered group".into()),
                Some(&escaped) => push_literal(&[escaped], &mut regex),
            },
            b'{' if is_bound => {
                let end = memchr::memchr(b'}', rest).ok_or("a '{' is not closed")?;
                let _ = write!(regex, "{{{}}}", String::from_utf8_lossy(&rest[..end]));
                rest = &rest[end + 1..];
            }
            b'[' => translate_set(&mut rest, &mut regex)?,
            b'(' => regex.push_str("(?:"),
            b')' | b'|' | b'.' | b'^' | b'$' | b'*' | b'+' | b'?' => regex.push(char::from(byte)),
            _ => push_literal(&[byte], &mut regex),
        }
    }
    Ok(regex)
}

/// Translates what follows a `[`. There a backslash is itself, and so is a `]` that comes first.
fn translate_set(rest: &mut &[u8], regex: &mut String) -> Result<(), String> {
    let is_negated = rest.starts_with(b"^");
    regex.push_str(if is_negated { "[^\\n" } else { "[" });
    *rest = &rest[usize::from(is_negated)..];
    let length = rest.len();
    loop {
        let taken = match *rest {
            [] => return Err("a '[' is not closed".into()),
            [b']', ..] if rest.len() < length => break,
            [b'[', b':', ..] => {
                let end = memchr::memmem::find(rest, b":]").ok_or("a '[:' is not closed")? + 2;
                regex.push_str(&String::from_utf8_lossy(&rest[..end]));
                end
            }
            &[first, b'-', last, ..] if last != b']' => {
                let _ = write!(regex, "\\x{first:02x}-\\x{last:02x}");
                3
            }
            &[byte, ..] => {
                push_literal(&[byte], regex);
                1
            }
        };
        *rest = &rest[taken..];
    }
    *rest = &rest[1..];
    regex.push(']');
    Ok(())
}
