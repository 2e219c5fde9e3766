//! The local decoder as the agent's model. Its template knows nothing of tools, so they are written out as text.

use super::kit::LOAD;
use super::{Failure, Message, Request, Spec, Usage};
use crate::inference::language::{Prompt, Said, Signature, Worker, call_text};
use genai::chat::{ChatRole, MessageContent, ToolCall};
use serde_json::{Value as Json, json};

const HOW_TO_CALL: &str = r#"To call one, write <tool_call>[{"name": "...", "arguments": {...}}]</tool_call>. Once you have its result, answer in plain words."#;

const NOW_ANSWER: &str = "Now answer my question in plain words.";

pub async fn step(worker: &Worker, request: &Request<'_>) -> Result<(MessageContent, Usage), Failure> {
    let mut system = request.persona.to_owned();
    if !request.tools.is_empty() {
        system += &format!("\n\nYou have these tools:\n<tools>{}</tools>\n{HOW_TO_CALL}", json!(request.tools));
    }
    let last = request.history.last();
    let is_loaded = last.is_some_and(has_loaded);
    let is_open = |tool: &&Spec| request.may_call && !(is_loaded && tool.name == LOAD && request.tools.len() > 1);
    let prompt = Prompt {
        messages: [Said::new("system", system)].into_iter().chain(request.history.iter().map(said)).collect(),
        tools: request.tools.iter().filter(is_open).map(signature).collect(),
        // Left to choose, models of this size make a reading up.
        must_call: is_loaded || last.is_some_and(|last| last.role == ChatRole::User),
        most_tokens: request.manner.most_tokens as usize,
        sampling: request.manner.sampling.unwrap_or_default(),
    };
    let written = worker.reply(prompt).await.map_err(|error| Failure::Other(format!("{error:#}")))?;
    let [input, cache_read, output] = [written.input, written.cached, written.output].map(|count| count as u64);
    if written.is_too_long {
        return Err(Failure::TooLong(Some(input)));
    }
    let reply = match written.call {
        Some((fn_name, arguments)) => {
            let call_id = format!("call{}", request.history.len());
            ToolCall { call_id, fn_name, fn_arguments: arguments.into(), thought_signatures: None }.into()
        }
        None => written.words.into(),
    };
    Ok((reply, Usage { input, cache_read, cache_write: 0, output }))
}

fn has_loaded(message: &Message) -> bool {
    message.content.tool_responses().iter().any(|result| result.fn_name.as_deref() == Some(LOAD))
}

fn said(message: &Message) -> Said {
    let content = &message.content;
    let calls = content.tool_calls().into_iter().map(|call| call_text(&call.fn_name, &call.fn_arguments));
    let results = content.tool_responses().into_iter().map(|result| format!("Result: {}", result.content));
    // They were trained to call tools, and never shown a result.
    let nudge = (content.contains_tool_response() && !has_loaded(message)).then(|| NOW_ANSWER.to_owned());
    let parts: Vec<String> = content.joined_texts().into_iter().chain(calls).chain(results).chain(nudge).collect();
    Said::new(if message.role == ChatRole::Assistant { "assistant" } else { "user" }, parts.join("\n"))
}

fn signature(tool: &Spec) -> Signature {
    let names = tool.parameters["properties"].as_object().into_iter().flat_map(|properties| properties.keys().cloned());
    let needed = tool.parameters["required"].as_array().map_or(&[][..], Vec::as_slice);
    let (required, optional) = names.partition(|name: &String| needed.contains(&Json::from(name.as_str())));
    Signature { name: tool.name.clone(), required, optional }
}
