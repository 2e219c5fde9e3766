//! What similarity can't tell: an emergency, an order, a forecast or a definition that names a boat word.

use super::Plan;
use crate::tools::words::{Subject, normalize, patterns};

patterns! {
    DISTRESS = r"may ?day|pan pan|s ?o ?s|(man|person|crew|child|someone|somebody|he's|she's|fell|fallen|gone|went|is) over ?board|^(m ?o ?b ?)+|(fell|fallen|gone|went) (in the water|over the side)|(we're|we are|were|boat's|boat is|i'm|i am|she's) (sinking|on fire|going down|taking on water|holed)|fire (on ?board|aboard|in the)|^fire( fire)*$|abandon(ing)? ship|(i|we) (can )?smell (smoke|gas|burning|propane)|(someone|somebody|crew|a child|he's|she's)( is)? missing|not (on deck|aboard|on board) .*can't find|can't find (him|her) (anywhere|on)|floor ?boards (are )?(floating|awash)|water (is )?(over|above) the (floor|cabin sole)\w*|(person|man|child|someone|somebody|crew)('s| is)? in the water";
    ABOUT_DISTRESS = r"^(any|is there|are there|was there|were there|has|have|did|who|when|why|what (is|does|are|was)|what's (a|an|the difference)|how (do|does|to)|explain|define|cancel|clear|silence|test)|drill|word|practi[cs]e|beacons?|(heard|received|any) (a )?(may ?day|sos)";
    ORDER = r"^((can|could|would|will) you |go ahead and |i (want|need) you to |let's |now |just )?((turn|switch|shut|power|fire) (on|off|up|down|the|to|it|our)|(start|stop|kill|drop|raise|lower|weigh|silence|mute|acknowledge|snooze|reset|cancel|engage|disengage|open|close|fill|dump|empty|drain|dim|arm|disarm|enable|disable|activate|deactivate|increase|decrease|reduce|change|adjust|alter|delete|clear|run|flush|hoist|furl|reef|trim|charge|steer|set|put) (the|our|my|an?|all|that|those|course to|to \d+|\d+) ?(anchor|engine|motor|gen|auto|pilot|alarm|bilge|light|nav|water|batter|tank|holding|heat|fridge|inverter|sail|main|jib|genoa|way|route|course|heading|trip|log|speed|rev|rpm|throttle|port|starboard|depth|radius|hook|pump|charger|timer|degrees|warning|$)\w*|(wake|alert|warn|notify) (me|us)|remind (me|us) (to|at|in|when)|(tell|let) (me|us) (know )?(when|if) (the )?\w+ (drops|goes|gets|falls|rises|reaches|exceeds|hits)|pump out the|(shut|turn|switch|knock) (that|the|it|those) ((\w+ ){0,3})(up|off|down|on)$|give (\w+ ){1,3}a (shout|call|bell|ring|blast|hail|toot)|give (it|her|the \w+) (full|more|less|some|half)|(book|schedule|order|buy|text|email|phone|ring|hail|play) (me|us|the|an?|some|my))";
    FUTURE = r"forecast\w*|tomorrow\w*|later( on| today| tonight)?|outlook|this weekend|next (week|\d+ (hours|days)|few (hours|days)|hour)|(will|won't) (it|the \w+|there)|what will|(it|wind|weather|breeze|pressure|barometer|sea|temperature)('s| is)? (going to|gonna)|expect\w*|predict\w*|due to";
    DEFINITION = r"^(what (is|are)|what's) an? |^what (does|do) .* (mean|stand for)$|^(define|explain)|^at what \w+ does|^how (do|does) (an?|you|i|we) |^how to |difference between (an? |true and)|moon ?(rise|set)|^why do (sailors|people|they|we call)|^who (invented|won|wrote|was)";
    CHART = r"(far|close|near|distance|miles) (\w+ ){0,3}(from|off|to) (the )?(nearest )?(shore|coast|land|beach|rocks|reef|shallows)$|(far|miles) (\w+ ){0,2}(from|off) (the )?(shore|coast|land) (are|is|am)|(far|miles) offshore|sea ?room|(depth|deep( is it)?) at the (next )?(way ?point|mark|destination)";
    CORRECTION = "^((no|nope|sorry|oops|actually|wait|not that( 1)?|i (meant|said|wanted|want|was asking about)) )+";
    AHEAD = r"in (an?|\d+|a few|a couple of|half an) (hours?|minutes|days?)";
    HEAR = "^(list|show|read|give|tell me (about|what|how|the)|check|report|remind (me|us) (what|how|where|which|of))";
    SUN = "sun ?(rise|set|up|down)|sun|dark|dawn|dusk|what time is it";
    REPEAT = r"^((sorry|pardon|what|huh|eh|(can|could) you|just|i (didn't|did not) (catch|hear|get) (that|you)|i missed that) ?)*(say (that |it )?again|repeat( that| it| the last\w*| last)?|come again|again|once more|1 more time|what was that|what did you (just )?say|pardon( me)?|huh|sorry|what|i (didn't|did not) (catch|hear|get) that|update|(and )?(when|when's (that|it)|(when|what time) (was|did) (that|it)( happen)?|when (is|will) that( be| happen)?))( again)?$";
}

pub fn emergency(question: &str) -> Option<Plan> {
    let text = normalize(question);
    let asks_help = text.contains("what do") && !text.contains("mean")
        || ["help", "how do i", "how do we"].iter().any(|words| text.contains(words));
    (DISTRESS.is_match(&text) && (asks_help || !ABOUT_DISTRESS.is_match(&text))).then(mayday)
}

/// An emergency can't wait for a link, and no model must seem to have carried out an order.
pub fn stays_aboard(question: &str) -> bool {
    emergency(question).is_some() || ORDER.is_match(&normalize(question))
}

pub fn mayday() -> Plan {
    let subject = Subject::known("emergency");
    Plan::asking(subject, subject.meaning("Mayday"))
}

/// "No, I meant the starter" as "and the starter".
pub fn without_correction(text: &str) -> String {
    CORRECTION.replace(&format!("{text} "), "and ").trim_end().to_owned()
}

/// Worded as an order, and yet a question.
pub fn asks_to_hear(text: &str) -> bool {
    HEAR.is_match(text)
}

pub fn is_about_the_sun(text: &str) -> bool {
    SUN.is_match(text)
}

pub fn is_repeat(text: &str) -> bool {
    REPEAT.is_match(text)
}

/// The subject under which a question must be declined, whatever else it is like.
pub fn declined_as(text: &str) -> Option<&'static str> {
    [(&ORDER, "order"), (&DEFINITION, "other")].into_iter().find(|rule| rule.0.is_match(text)).map(|rule| rule.1)
}

pub fn needs_a_chart(text: &str) -> bool {
    CHART.is_match(text)
}

pub fn is_hours_ahead(text: &str) -> bool {
    AHEAD.is_match(text)
}

pub fn is_about_the_future(text: &str) -> bool {
    FUTURE.is_match(text)
}
