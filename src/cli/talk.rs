//! `leadsman talk`: the spoken round trip, with Enter for the button.

use super::context::Context;
use super::output::{print, print_json};
use crate::board::{Light, Stroke};
use crate::serve::Reply;
use crate::serve::appliance::Talk;
use crate::speech::printable;
use anyhow::Result;
use serde_json::json;
use tokio::sync::{mpsc, watch};

pub async fn run(context: &Context) -> Result<()> {
    let client = context.client().await?;
    client.warm_up().await;
    let ((strokes, stroked), (light, lit)) = (mpsc::channel(8), watch::channel(Light::Ready));
    eprintln!("Press Enter, speak, and press Enter again. Ctrl-D ends it.");
    std::thread::spawn(move || {
        for _ in std::io::stdin().lines() {
            let stroke = if *lit.borrow() == Light::Listening { Stroke::Released } else { Stroke::Pressed };
            eprintln!("{}", if stroke == Stroke::Pressed { "Listening..." } else { "Thinking..." });
            _ = strokes.blocking_send(stroke);
        }
    });
    let show = |heard: Option<&str>, reply: &Reply| {
        _ = if context.options.json {
            let mut json =
                if reply.json.is_object() { reply.json.clone() } else { json!({ "answer": reply.text, "by": "none" }) };
            json["heard"] = heard.into();
            print_json(&json)
        } else {
            print(heard.map_or(String::new(), |heard| format!("> {}\n", printable(heard))) + &printable(&reply.text))
        }
    };
    let report = |trouble: Option<String>| trouble.into_iter().for_each(|trouble| tracing::warn!("{trouble}"));
    let announces = !client.about().await?.is_announcing;
    Talk { voice: &context.config.voice, client: &client, announces, light, report: &report, show: &show }
        .run(stroked)
        .await;
    Ok(())
}
