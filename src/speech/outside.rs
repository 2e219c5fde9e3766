//! Text from outside, such as a ship's name or an alarm's message, made into plain words.

use crate::measure::Unit;

const LONGEST: usize = 140;

/// Words that a voice can speak: no markup, no terminal escapes, no symbols, and of a bounded length.
pub fn plain(text: &str) -> String {
    plain_up_to(LONGEST, text)
}

pub fn plain_up_to(longest: usize, text: &str) -> String {
    let mut spaced = String::new();
    let mut letters = text.chars().take(4 * longest).peekable();
    let mut previous = ' ';
    while let Some(letter) = letters.next() {
        match letter {
            // The rest of an escape sequence would be read out as letters.
            '\u{1b}' => _ = letters.find(char::is_ascii_alphabetic),
            '%' => spaced += " percent",
            '°' => spaced += " degrees ",
            '&' => spaced += " and ",
            '<' if letters.peek().is_some_and(|next| next.is_whitespace() || next.is_ascii_digit()) => {
                spaced += " below "
            }
            '>' if previous.is_whitespace() || previous.is_ascii_digit() => spaced += " above ",
            '\u{2019}' => spaced.push('\''),
            _ if letter.is_alphabetic() && previous.is_ascii_digit() => spaced.extend(['\u{0}', letter]),
            _ if letter.is_alphanumeric() || ".,:'-/".contains(letter) => spaced.push(letter),
            '!' | '?' | ';' => spaced.push(','),
            _ => spaced.push(' '),
        }
        previous = letter;
    }
    let mut words = String::new();
    for word in spaced.split_whitespace().filter(|word| !["undefined", "null", "NaN"].contains(word)) {
        if words.len() + word.len() > longest {
            break;
        }
        // NUL marks where letters follow a digit, as in 11.8V: they may be a unit.
        for (index, part) in word.split('\u{0}').enumerate() {
            let symbol = part.trim_end_matches(['.', ',', ':']);
            match unit_in_full(symbol).filter(|_| words.ends_with(|last: char| last.is_ascii_digit())) {
                Some(unit) => words += &format!(" {unit}{}", &part[symbol.len()..]),
                None => words += &format!("{}{part}", if index == 0 { " " } else { "" }),
            }
        }
    }
    words.trim_matches([' ', '.', ',', ':']).to_owned()
}

fn unit_in_full(symbol: &str) -> Option<&'static str> {
    match symbol {
        "kt" | "kts" => Some("knots"),
        "nm" | "NM" => Some("nautical miles"),
        _ => Unit::ALL.iter().map(|unit| unit.definition()).find(|unit| unit.symbol == symbol).map(|unit| unit.many),
    }
}

/// The text as it is, less what could steer a terminal.
pub fn printable(text: &str) -> String {
    let steers =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|letter| if steers(letter) { ' ' } else { letter }).collect()
}

/// `electrical.switches.bilgePump` as "electrical switches bilge pump".
pub fn words_of_path(path: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    for letter in path.chars() {
        if letter.is_uppercase() && previous.is_lowercase() || letter.is_ascii_digit() && previous.is_alphabetic() {
            words.push(' ');
        }
        words.extend(if letter.is_alphanumeric() { letter } else { ' ' }.to_lowercase());
        previous = letter;
    }
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}
