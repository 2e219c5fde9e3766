//! Finds readings by the words of their paths and labels.

use crate::boat::View;
use crate::speech::words_of_path;
use crate::tools::instances::is_in;
use crate::vessel::{Channel, Value};

/// Words that many paths share, and that can't pick one by themselves.
const COMMON: &str = "environment electrical navigation sensors inside outside state status value current level \
    temperature voltage power pressure speed time water bank tanks tank propulsion engine main port starboard switches \
    the of on to in at is it design position number total wind depth battery batteries rate forward aft count frequency";

/// How people ask for what a path ends in.
const ENDINGS: [(&str, &str); 8] = [
    ("temperature", "temp temps hot warm cold cool"),
    ("voltage", "volt volts"),
    ("current", "amp amps"),
    ("power", "watts wattage output putting producing making"),
    ("frequency", "hertz hz"),
    ("state", "on off running open closed shut lit status"),
    ("count", "times cycles cycled often counter"),
    ("runtime", "hours"),
];

/// Paths whose tools tell them better. A receiver's date can also be years out.
const LEFT_OUT: [&str; 2] = ["navigation.datetime", "navigation.course"];
const MOST_FOUND: usize = 4;

#[derive(Default)]
pub struct Found {
    pub paths: Vec<String>,
    /// The uncommon words of the question by which they were found.
    pub telling: Vec<String>,
    /// Whether the question has such a word, and all that the path ends in too.
    pub is_whole: bool,
}

fn stem(word: &str) -> &str {
    word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word)
}

/// With `only_unlisted`, only paths outside the table of quantities. `text` is normalized.
pub fn search(view: View, text: &str, only_unlisted: bool) -> Found {
    let said: Vec<&str> = text.split(' ').map(|word| word.trim_end_matches("'s")).collect();
    let meant = ENDINGS.iter().filter(|(ending, ways)| said.iter().any(|word| word == ending || is_in(ways, word)));
    let meant: Vec<&str> = meant.map(|(ending, _)| *ending).collect();
    // "Water maker" and "watermaker" are one word, whichever side has the space.
    let pairs: Vec<String> = said.windows(2).map(<[&str]>::concat).collect();
    let is_said = |own: &str| {
        said.iter()
            .copied()
            .chain(pairs.iter().map(String::as_str))
            .chain(meant.iter().copied())
            .any(|word| stem(word) == stem(own))
    };
    let is_telling = |word: &&str| word.len() > 2 && !is_in(COMMON, word);

    let sought = said.iter().copied().chain(pairs.iter().map(String::as_str)).chain(meant.iter().copied());
    let (sought, mut letters): (Vec<&str>, _) = (sought.filter(is_telling).map(stem).collect(), String::new());

    let (mut best, mut best_score) = (Found::default(), (0, false, 0));
    for channel in view.now.channels().filter(|channel| !only_unlisted || channel.quantity.is_none()) {
        let (parent, leaf) = channel.path.rsplit_once('.').unwrap_or(("", &channel.path));
        let labels = [
            channel.meta.display_name.as_deref(),
            channel.quantity.map(|quantity| quantity.row().name),
            view.now.name_given(parent),
        ];
        // Most paths have none of the question's uncommon words, and are not worth splitting.
        letters.clear();
        let signs = labels.into_iter().flatten().chain([&*channel.path]).flat_map(str::chars);
        for sign in signs.filter(|sign| sign.is_alphanumeric()) {
            if sign.is_ascii() { letters.push(sign.to_ascii_lowercase()) } else { letters.extend(sign.to_lowercase()) }
        }
        if !sought.iter().any(|word| letters.contains(word)) {
            continue;
        }
        let words =
            labels.into_iter().flatten().chain([&*channel.path]).map(words_of_path).collect::<Vec<_>>().join(" ");
        let words: Vec<&str> = words.split(' ').collect();
        let joined = said.iter().copied().filter(|word| {
            words.windows(2).any(|pair| word.strip_prefix(pair[0]).is_some_and(|rest| stem(rest) == stem(pair[1])))
        });
        let mut matched: Vec<&str> = words.iter().copied().filter(|word| is_said(word)).chain(joined).collect();
        matched.sort_unstable();
        matched.dedup();
        let telling: Vec<&str> = matched.iter().copied().filter(is_telling).collect();
        // The table's names are common words: "is the heater running" is not about the running time.
        let is_half_said =
            channel.quantity.is_some_and(|quantity| !words_of_path(quantity.row().name).split(' ').all(is_said));
        if telling.is_empty() || is_half_said || !is_readable(view, channel) {
            continue;
        }
        let is_whole = is_said(&leaf.to_lowercase()) || words_of_path(leaf).split(' ').all(is_said);
        // A question that asks for a temperature is not answered by the same thing's voltage.
        let measures = |ending: &&str| ["temperature", "voltage", "frequency"].contains(ending);
        let is_other_measure =
            !is_whole && meant.iter().any(measures) && !meant.iter().any(|ending| words.contains(ending));
        let score = (telling.len(), is_whole, matched.len());
        if is_other_measure || score < best_score {
            continue;
        }
        if score > best_score {
            let telling = telling.into_iter().map(str::to_owned).collect();
            (best, best_score) = (Found { paths: Vec::new(), telling, is_whole: is_whole && matched.len() > 1 }, score);
        }
        best.paths.push(channel.path.to_string());
    }
    best.paths.truncate(MOST_FOUND);
    best
}

fn is_readable(view: View, channel: &Channel) -> bool {
    let is_left_out = LEFT_OUT.iter().any(|stem| channel.path.starts_with(stem)) || channel.path.ends_with(".name");
    !is_left_out && view.now.read(channel).is_some_and(|reading| !matches!(reading.last, Some(Value::Other(_))))
}
