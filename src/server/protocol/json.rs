//! Turns a request in the protobuf JSON mapping into an encoded message, and an encoded answer into JSON.

use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::field::Field;
use crate::import::parse_json;
use crate::server::admission::item_limit::too_many_items;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The two directions, for one method.
#[derive(Clone, Copy)]
pub struct Json {
    read: fn(&str) -> Result<Vec<u8>, Error>,
    pub write: fn(&[u8]) -> Vec<u8>,
}

impl Json {
    pub const fn of<Q: Message + DeserializeOwned, A: Message + Default + Serialize>() -> Self {
        Self {
            read: |text| match parse_json::<Q>(text) {
                Ok(request) => Ok(request.encode_to_vec()),
                Err(error) => Err(Field::top("request").invalid(error.problem).into()),
            },
            write: |answer| {
                let answer = A::decode(answer).expect("the server has just encoded it");
                serde_json::to_vec(&answer).expect("an answer's enums have known values")
            },
        }
    }

    /// `items` is the limit on its strings and messages, with the setting that it comes from.
    pub fn read(&self, request: &[u8], (most_items, setting): (usize, &str)) -> Result<Vec<u8>, Error> {
        let mut text = request.strip_prefix(BYTE_ORDER_MARK).unwrap_or(request).to_vec();
        if tidy(&mut text) > most_items {
            return Err(too_many_items(most_items, setting));
        }
        let text =
            String::from_utf8(text).map_err(|_| Field::top("request").invalid("JSON must be in UTF-8"))?;
        (self.read)(if text.is_empty() { "{}" } else { &text })
    }
}

/// Blanks out two things that the mapping allows and pbjson refuses: members that are `null`, and the `.0` of a whole
/// number, which is how GDScript writes one. Gives the count of the objects and string values within the outermost.
fn tidy(text: &mut [u8]) -> usize {
    let skip_space = |text: &[u8], from: usize| text.len() - text[from..].trim_ascii_start().len();
    // The comma that is the last thing before `at`, if any.
    let (mut at, mut items, mut comma) = (0, 0, None);
    while at < text.len() {
        let start = at;
        at += 1;
        match text[start] {
            b',' => comma = Some(start),
            b'"' => {
                while at < text.len() && text[at] != b'"' {
                    at += if text[at] == b'\\' { 2 } else { 1 };
                }
                at = skip_space(text, text.len().min(at + 1));
                let value = (text.get(at) == Some(&b':')).then(|| skip_space(text, at + 1));
                items += usize::from(value.is_none());
                if let Some(value) = value.filter(|&value| text[value..].starts_with(b"null")) {
                    at = skip_space(text, value + "null".len());
                    let is_last = text.get(at) == Some(&b'}');
                    if text.get(at) == Some(&b',') {
                        at += 1;
                        text[start..at].fill(b' ');
                        continue;
                    } else if is_last {
                        text[comma.unwrap_or(start)..at].fill(b' ');
                    }
                }
                comma = None;
            }
            b'.' if start > 0 && text[start - 1].is_ascii_digit() => {
                at += text[at..].iter().take_while(|&&digit| digit == b'0').count();
                if at > start + 1 && !text.get(at).is_some_and(u8::is_ascii_alphanumeric) {
                    text[start..at].fill(b' ');
                }
            }
            byte if byte.is_ascii_whitespace() => {}
            byte => (items, comma) = (items + usize::from(byte == b'{'), None),
        }
    }
    items.saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::tidy;

    fn random_value(random: &mut fastrand::Rng, depth: u32) -> Value {
        let texts = ["", "a\":null,", "\\", "1.0", "{é}"];
        let count = random.usize(0..4);
        match random.u8(0..if depth == 0 { 4 } else { 8 }) {
            0 | 1 => Value::Null,
            2 => json!(texts[random.usize(0..5)]),
            3 => json!([10.0, -3.0, 1.05, 0.001, 1.0e-30][random.usize(0..5)]),
            4 => (0..count).map(|_| random_value(random, depth - 1)).collect(),
            _ => (0..count).map(|key| (texts[key].to_owned(), random_value(random, depth - 1))).collect(),
        }
    }

    /// Also counts its objects and strings.
    fn tidied(value: &Value, items: &mut usize) -> Value {
        *items += usize::from(value.is_object() || value.is_string());
        match value {
            Value::Array(all) => all.iter().map(|item| tidied(item, items)).collect(),
            Value::Object(all) => all
                .iter()
                .filter(|(_, item)| !item.is_null())
                .map(|(key, item)| (key, tidied(item, items)))
                .collect(),
            _ => value
                .as_f64()
                .filter(|number| number.fract() == 0.0)
                .map_or(value.clone(), |whole| json!(whole as i64)),
        }
    }

    #[test]
    fn tidying_the_text_does_what_tidying_the_tree_does() {
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (value, mut items) =
                (json!({"a": random_value(&mut random, 4), "b": random_value(&mut random, 1)}), 0);
            let mut text = if random.bool() { format!("{value}") } else { format!("{value:#}") }.into_bytes();
            tidy(&mut text[..random.usize(0..=10)].to_vec());
            let counted = tidy(&mut text);
            assert_eq!(
                serde_json::from_slice::<Value>(&text).unwrap(),
                tidied(&value, &mut items),
                "{value}"
            );
            assert_eq!(counted, items - 1, "{value}");
        }
    }
}
