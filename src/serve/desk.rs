//! Takes every request, from whichever surface, to the gate or the assistant.

use super::{About, Form, Reply, Request, WatchOrder};
use crate::assistant::{Answer, Assistant, By, Conversation};
use crate::boat::Boat;
use crate::gate::{ASK, Gate, KEEP_WATCH, OF_SERVER};
use crate::measure::Position;
use crate::speech::Style;
use crate::tools::{self, Arguments, Query, TOOLS, Tool, Topic};
use crate::vessel::{Quantity, Watch};
use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

const MOST_CONVERSATIONS: usize = 256;
const LONGEST_ID: usize = 200;

/// Which conversation a question belongs to.
pub(super) struct Thread {
    pub id: Option<String>,
    /// What the next question will give as its id.
    pub next_id: Option<String>,
    /// The questions so far, for where nothing is remembered under `id`.
    pub earlier: Vec<String>,
}

impl Thread {
    pub fn named(id: Option<String>) -> Self {
        Self { next_id: id.clone(), id, earlier: Vec::new() }
    }
}

pub struct Desk {
    pub boat: Arc<Boat>,
    pub gate: Arc<Gate>,
    pub assistant: Arc<Assistant>,
    pub(super) listen: OnceLock<SocketAddr>,
    pub(super) is_announcing: AtomicBool,
    conversations: Mutex<HashMap<String, Conversation>>,
}

impl Desk {
    pub fn new(boat: Arc<Boat>) -> Result<Arc<Self>> {
        let gate = Arc::new(Gate::new(boat.clone())?);
        let assistant = Assistant::new(gate.clone())?;
        Ok(Arc::new(Self {
            boat,
            gate,
            assistant,
            listen: OnceLock::new(),
            is_announcing: false.into(),
            conversations: Mutex::default(),
        }))
    }

    pub async fn handle(&self, caller: &str, request: Request) -> Reply {
        let reply = match request {
            Request::Call { tool, arguments, form } => self.call(caller, &tool, arguments, form).await,
            Request::Ask { question, conversation, by } => {
                let started = Instant::now();
                self.ask(caller, by, Thread::named(conversation), question).await.map(|answer| {
                    let mut json = json!(answer);
                    json["ms"] = json!(started.elapsed().as_micros() as f64 / 1000.0);
                    Reply { text: answer.answer, json, ..Reply::default() }
                })
            }
            Request::Watch(order) => self.keep_watch(caller, order).await,
            Request::Servers(name) => Ok(self.servers(name).await),
            Request::Raised => {
                // The daemon's own voice is no caller to be refused.
                let is_allowed = caller == "voice" || self.gate.allows("get_active_alarms");
                Ok(Reply { json: json!(is_allowed.then(|| self.boat.look(tools::raised))), ..Reply::default() })
            }
            Request::Trail => self.gate.trail().map(|calls| Reply { json: json!(calls), ..Reply::default() }),
            Request::About => Ok(Reply { json: json!(self.about()), ..Reply::default() }),
        };
        reply.unwrap_or_else(Reply::failure)
    }

    async fn servers(&self, only: Option<String>) -> Reply {
        let servers = &self.assistant.servers;
        let names: Vec<&str> = only.as_deref().map_or_else(|| servers.names().collect(), |name| vec![name]);
        let describe = async |name| match servers.tools(&self.gate, name).await {
            Ok(tools) => json!({ "server": name, "tools": tools }),
            Err(error) => json!({ "server": name, "tools": [], "dead": error.to_string() }),
        };
        Reply { json: join_all(names.into_iter().map(describe)).await.into(), ..Reply::default() }
    }

    pub fn about(&self) -> About {
        let tools = TOOLS.iter().map(|tool| tool.name).chain([ASK]).filter(|tool| self.gate.allows(tool));
        About {
            origin: self.boat.origin.to_string(),
            tools: tools.map(str::to_owned).collect(),
            listen: self.listen.get().copied(),
            is_announcing: self.is_announcing.load(Ordering::Relaxed),
            troubles: self.boat.look(|view| view.troubles.values().cloned().collect()),
        }
    }

    async fn call(&self, caller: &str, name: &str, arguments: Arguments, form: Form) -> Result<Reply> {
        if name.contains(OF_SERVER) {
            let text = self.assistant.servers.call(&self.gate, caller, name, arguments).await?;
            return Ok(Reply { json: json!({ "result": text }), text, ..Reply::default() });
        }
        let tool = Tool::named(name).with_context(|| format!("there is no tool {name:?}"))?;
        let report = self.gate.call_settled(caller, tool, &arguments, form == Form::Json).await?;
        let text = report.text(if form == Form::Compact { Style::Compact } else { Style::Spoken });
        let json = if form == Form::Json && !report.has_failed { report.json() } else { json!(null) };
        Ok(Reply { text, json, failed: report.has_failed, rows: report.rows })
    }

    pub(super) async fn ask(&self, caller: &str, by: By, thread: Thread, question: String) -> Result<Answer> {
        let Thread { id, next_id, earlier } = thread;
        ensure!(
            id.as_ref().is_none_or(|id| id.len() <= LONGEST_ID),
            "a conversation's id can have at most {LONGEST_ID} bytes"
        );
        let key = |id: String| format!("{caller}\n{id}");
        let known = id.and_then(|id| self.conversations.lock().get(&key(id)).cloned());
        let reply = async {
            let mut conversation = match known {
                Some(known) => known,
                None => self.assistant.recall(earlier).await?,
            };
            Ok(((self.assistant.reply(caller, by, &mut conversation, &question).await?, conversation), true))
        };
        let (answer, conversation) = self.gate.admit_slow(caller, ASK, reply).await?;
        if let Some(id) = next_id {
            let mut conversations = self.conversations.lock();
            if conversations.len() >= MOST_CONVERSATIONS {
                let oldest =
                    conversations.iter().min_by_key(|(_, conversation)| conversation.at).map(|(key, _)| key.clone());
                oldest.and_then(|oldest| conversations.remove(&oldest));
            }
            conversations.insert(key(id), conversation);
        }
        Ok(answer)
    }

    async fn keep_watch(&self, caller: &str, order: Option<WatchOrder>) -> Result<Reply> {
        self.boat.synced().await;
        let is_lost = || self.boat.look(|view| view.now.position().is_none());
        while order.is_some() && is_lost() && self.boat.is_settling().await {}
        self.gate.admit(caller, KEEP_WATCH, || {
            self.boat.keep_watch(order.map(|order| self.watch_for(order)).transpose()?)?;
            Ok(((), true))
        })?;
        let state = self
            .gate
            .run(caller, &Query::new(Tool::known("anchor_state"), [Topic::AnchorWatch]))
            .map(|report| report.text(Style::Spoken));
        let text = match order {
            Some(_) => format!("The anchor watch is set. {}", state.unwrap_or_default()),
            None if self.boat.look(|view| view.now.anchorage().is_some()) => {
                "My anchor watch is cleared. The server's own is still set.".into()
            }
            None => "The anchor watch is cleared.".into(),
        };
        Ok(Reply {
            json: json!({ "display": text, "watch": self.boat.look(|view| view.now.vessel.watch) }),
            text,
            ..Reply::default()
        })
    }

    fn watch_for(&self, order: WatchOrder) -> Result<Watch> {
        ensure!((1.0..=2000.0).contains(&order.radius), "the radius must be between 1 and 2000 metres");
        self.boat.look(|view| {
            let here = || view.now.position().context("I have no current position, so the anchor watch is not set");
            let anchor = match (order.at, order.ahead) {
                (Some(at), _) => Position::new(at.latitude, at.longitude).context("that is no position")?,
                (None, Some(metres)) => {
                    ensure!((0.0..order.radius).contains(&metres), "the anchor must be nearer than the radius");
                    here()?.moved(
                        view.now.live(Quantity::Heading).context("I have no true heading to tell where ahead is")?,
                        metres,
                    )
                }
                (None, None) => here()?,
            };
            Ok(Watch { anchor, radius: order.radius, set_at: view.now.time })
        })
    }
}
