//! From a message to the call of a tool, and from its result to the answer.

use a2a::{Message, Part, PartContent, Role, SendMessageRequest, error_code};
use iwant_core::{Error, Result};
use serde_json::{Value, json};

use super::refusal::Refusal;
use super::{DEFAULT_SKILL, JSON, TEXT, no_push_notifications, no_such_task};

/// What a message asks for.
pub(super) struct Errand {
    pub(super) skill: String,
    pub(super) arguments: Value,
    pub(super) answer: Answer,
}

/// How it is to be answered.
pub(super) struct Answer {
    context_id: Option<String>,
    as_text: bool,
}

impl Errand {
    pub(super) fn read(request: SendMessageRequest) -> Result<Self, Refusal> {
        let SendMessageRequest { message, configuration, .. } = request;
        let configuration = configuration.as_ref();
        if message.task_id.is_some_and(|id| !id.is_empty()) {
            return Err(no_such_task());
        }
        if configuration.is_some_and(|it| it.task_push_notification_config.is_some()) {
            return Err(no_push_notifications());
        }
        let modes = configuration.and_then(|it| it.accepted_output_modes.as_deref());
        let as_text = !accepts(modes.unwrap_or_default(), JSON);
        if as_text && !accepts(modes.unwrap_or_default(), TEXT) {
            let problem = "Answers are application/json or text/plain. Accept one of them.";
            return Err(Refusal::Protocol(error_code::CONTENT_TYPE_NOT_SUPPORTED, problem));
        }

        let mut call = content(message.parts)?;
        let Some(fields) = call.as_object_mut() else {
            return Err(Error::invalid("message.parts", "the data must be a JSON object").into());
        };
        let beside = message.metadata.and_then(|mut metadata| metadata.remove("skill"));
        let skill = match fields.shift_remove("skill").or(beside) {
            Some(Value::String(skill)) => skill,
            Some(_) => return Err(Error::invalid("skill", "must be the id of a skill").into()),
            None => DEFAULT_SKILL.into(),
        };
        let arguments = match fields.shift_remove("arguments") {
            Some(_) if !fields.is_empty() => {
                let problem = "must hold all of them; nothing but skill may stand beside it";
                return Err(Error::invalid("arguments", problem).into());
            }
            nested => nested.unwrap_or(call),
        };
        let context_id = message.context_id.filter(|id| !id.is_empty());
        Ok(Self { skill, arguments, answer: Answer { context_id, as_text } })
    }
}

impl Answer {
    /// The message that carries a tool's result.
    pub(super) fn with(self, result: String) -> Result<Message> {
        let part = match self.as_text {
            true => Part::text(result),
            false => Part::data(serde_json::from_str(&result).map_err(Error::internal)?)
                .with_media_type(JSON),
        };
        let context_id = self.context_id.or_else(|| Some(a2a::new_context_id()));
        Ok(Message { context_id, ..Message::new(Role::Agent, vec![part]) })
    }
}

/// The one data part. Without one, the text is that same JSON, or else the title of a search.
fn content(parts: Vec<Part>) -> Result<Value, Refusal> {
    let (mut data, mut texts) = (Vec::new(), Vec::new());
    for part in parts {
        match part.content {
            PartContent::Data(value) => data.push(value),
            PartContent::Text(text) => texts.push(text),
            PartContent::Raw(_) | PartContent::Url(_) => {
                let problem = "Files are not read. Send a data part or a text part.";
                return Err(Refusal::Protocol(error_code::CONTENT_TYPE_NOT_SUPPORTED, problem));
            }
        }
    }
    match (data.pop(), texts.join(" ")) {
        (Some(only), _) if data.is_empty() => Ok(only),
        (None, text) if text.trim_start().starts_with('{') => {
            serde_json::from_str(&text).map_err(|cause| {
                Error::invalid("message.parts", format_args!("not JSON: {cause}")).into()
            })
        }
        (None, text) if !texts.is_empty() => {
            Ok(json!({"title": text.split_whitespace().collect::<Vec<_>>().join(" ")}))
        }
        _ => Err(Error::invalid("message.parts", "send one data part, or text").into()),
    }
}

/// Clients also write `text` for `text/plain`.
fn accepts(modes: &[String], media_type: &str) -> bool {
    let covers =
        |mode: &String| mode == "*/*" || media_type.starts_with(mode.trim_end_matches('*'));
    modes.is_empty() || modes.iter().any(covers)
}
