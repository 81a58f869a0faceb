//! Runs each release's `commands.txt`, which lists commands and the words that each must print.
//!
//! Most commands there end in `--help`. The parser has by then refused any flag or value that it does not know, so
//! one line checks all the flags of a command without running it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::release_folders;
use crate::support::process::{Serving, command, output, serve_in};

/// Adds the path and the type of everything in a JSON value, as in `.waypoints[].x:number`.
fn add_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| add_keys(item, &format!("{path}[]"), keys));
            "array"
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| add_keys(member, &format!("{path}.{key}"), keys));
            "object"
        }
    };
    keys.insert(format!("{path}:{kind}"));
}

/// The keys of JSON output, or the words of any other.
fn words_of(printed: &str) -> BTreeSet<String> {
    let Ok(json) = serde_json::from_str(printed) else {
        return printed
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .map(Into::into)
            .collect();
    };
    let mut keys = BTreeSet::new();
    add_keys(&json, "", &mut keys);
    keys
}

#[test]
fn commands_keep_their_flags_variables_and_json_keys() {
    for folder in release_folders() {
        let server = Serving::of(&mut serve_in(&folder, "--store memory scenes"));
        let file = folder.join("commands.txt");
        let text = std::fs::read_to_string(&file).unwrap().replace("\\\n", "");
        for entry in text.split("$ footpath ").skip(1) {
            let (arguments, expected) = entry.split_once('\n').unwrap();
            let printed =
                output(command(arguments).current_dir(&folder).env("FOOTPATH_SERVER", &server.address), 0);
            let words = words_of(&printed);
            let missing: Vec<_> = expected.split_whitespace().filter(|word| !words.contains(*word)).collect();
            assert!(
                missing.is_empty(),
                "{}: `footpath {arguments}` no longer prints {missing:?}",
                file.display()
            );
        }
    }
}
