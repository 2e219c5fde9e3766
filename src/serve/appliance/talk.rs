//! The spoken round trip: microphone, recogniser, answer, synthesiser, speaker. A new alarm goes before all of it.

use super::Attention;
use crate::assistant::By;
use crate::board::{Light, Stroke};
use crate::boat::uptime;
use crate::config::Voice;
use crate::serve::{Client, Reply, Request, Via};
use crate::tools::Raised;
use crate::voice::{Sound, devices, sailorly, services};
use anyhow::Result;
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::time::Duration;
use tokio::sync::{mpsc, watch};
use tokio::time::sleep;

/// In seconds. A shorter press only hushes the buzzer.
const SHORTEST: f64 = 0.7;
const LOOK_EVERY: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(5);

pub struct Talk<'a> {
    pub voice: &'a Voice,
    pub client: &'a Client,
    /// False where another speaks the alarms.
    pub announces: bool,
    pub light: watch::Sender<Light>,
    /// Is told why it can't speak, and with None that it can.
    pub report: &'a (dyn Fn(Option<String>) + Sync),
    /// Is told what was heard, if anything was, and the reply.
    pub show: &'a (dyn Fn(Option<&str>, &Reply) + Sync),
}

impl Talk<'_> {
    /// Until the strokes end, and the last answer has been said.
    pub async fn run(&self, mut strokes: mpsc::Receiver<Stroke>) {
        let (attention, conversation) = (Mutex::new(Attention::default()), uuid::Uuid::new_v4().to_string());
        let mut question: Option<Sound> = None;
        loop {
            let asked = question.take();
            let answer = OptionFuture::from(asked.as_ref().map(|sound| self.answer(sound, &conversation)));
            let pressed = async {
                let pressed = next(Stroke::Pressed, &mut strokes).await;
                // The end of the strokes doesn't cut an answer short.
                (pressed.is_some() || asked.is_none()).then_some(pressed)
            };
            let is_pressed = tokio::select! {
                Some(()) = answer => false,
                alarm = self.next_alarm(&attention) => self.announce(&alarm, &attention, &mut strokes).await,
                Some(pressed) = pressed => if pressed.is_some() { true } else { return },
            };
            self.light.send_replace(Light::Ready);
            if is_pressed {
                question = self.listen(&mut strokes).await;
            }
        }
    }

    async fn listen(&self, strokes: &mut mpsc::Receiver<Stroke>) -> Option<Sound> {
        self.light.send_replace(Light::Listening);
        let heard = devices::record(&self.voice.microphone, async { _ = next(Stroke::Released, strokes).await }).await;
        let question = match heard {
            Ok(sound) => Some(sound).filter(|sound| sound.seconds() >= SHORTEST),
            Err(error) => {
                self.complain(&error, "My microphone is not working.").await;
                None
            }
        };
        self.light.send_replace(if question.is_some() { Light::Thinking } else { Light::Ready });
        question
    }

    async fn answer(&self, sound: &Sound, conversation: &str) {
        let heard = if sound.is_silent() {
            Ok(String::new())
        } else {
            services::transcribe(&self.voice.recogniser, sound).await
        };
        let heard = match heard {
            Ok(heard) => heard,
            Err(error) => return self.complain(&error, "I can't hear: my speech recogniser is not working.").await,
        };
        let reply = if heard.is_empty() {
            Reply::failure("I didn't hear anything.")
        } else {
            let request =
                Request::Ask { question: heard.clone(), conversation: Some(conversation.into()), by: By::Auto };
            self.client.request(Via::Voice, request).await
        };
        (self.show)(Some(&heard), &reply);
        self.say(&reply.text, &OnceLock::new()).await;
    }

    async fn complain(&self, error: &anyhow::Error, aloud: &str) {
        (self.show)(None, &Reply::failure(error));
        self.say(aloud, &OnceLock::new()).await;
    }

    /// Whether it was said. `begun` is set once it can be heard.
    async fn say(&self, text: &str, begun: &OnceLock<()>) -> bool {
        let said = self.speak(text, begun).await;
        (self.report)(said.as_ref().err().map(|error| format!("I can't speak: {error:#}")));
        said.is_ok()
    }

    /// A sentence at a time, so that the first is heard while the next is made.
    async fn speak(&self, text: &str, begun: &OnceLock<()>) -> Result<()> {
        let text = sailorly(text);
        let mut ready: Option<Sound> = None;
        for sentence in text.split_inclusive(". ").map(Some).chain([None]) {
            let playing = async {
                if let Some(sound) = &ready { devices::play(&self.voice.speaker, sound).await } else { Ok(()) }
            };
            let making = async {
                let Some(sentence) = sentence else { return Ok(None) };
                services::synthesize(&self.voice.synthesiser, sentence, None).await.map(Some)
            };
            ready = tokio::try_join!(playing, making)?.1;
            _ = begun.set(());
        }
        Ok(())
    }

    async fn raised(&self) -> Vec<Raised> {
        serde_json::from_value(self.client.request(Via::Voice, Request::Raised).await.json).unwrap_or_default()
    }

    async fn next_alarm(&self, attention: &Mutex<Attention>) -> Raised {
        loop {
            let active = if self.announces { self.raised().await } else { Vec::new() };
            if let Some(alarm) = attention.lock().news(&active, uptime()) {
                return alarm.clone();
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// It counts as told only once it has been said, or cut short by the button. Gives whether that was pressed.
    async fn announce(
        &self,
        alarm: &Raised,
        attention: &Mutex<Attention>,
        strokes: &mut mpsc::Receiver<Stroke>,
    ) -> bool {
        let begun = OnceLock::new();
        let (is_told, mut is_pressed) = tokio::select! {
            is_said = self.say(&alarm.sentence, &begun) => (is_said, false),
            Some(()) = next(Stroke::Pressed, strokes) => (begun.get().is_some(), true),
        };
        if !is_told && !is_pressed {
            is_pressed =
                tokio::select! { () = sleep(RETRY) => false, Some(()) = next(Stroke::Pressed, strokes) => true };
        }
        if is_told {
            attention.lock().note(alarm, uptime());
            (self.show)(None, &Reply { text: alarm.sentence.clone(), ..Reply::default() });
        }
        is_pressed
    }
}

/// None where the strokes have ended.
async fn next(wanted: Stroke, strokes: &mut mpsc::Receiver<Stroke>) -> Option<()> {
    while strokes.recv().await? != wanted {}
    Some(())
}
