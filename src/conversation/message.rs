//! Messages, read from the form that `JSON.stringify(agent.messages)` gives, or with media held back from that.

use std::rc::Rc;

use crate::failure::Failure;
use crate::json::{Json, Text, ToJson};

use super::{Base64, MediaStore, Reasoning};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    User,
    Assistant,
}

strings!(Role {
    User = "user",
    Assistant = "assistant",
});

impl ToJson for Role {
    fn to_json(&self) -> Json {
        Json::String(Text::literal(self.name()))
    }
}

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct Message {
    pub role: Role,
    pub content: Vec<Block>,
    /// Empty in a message that was made for a request.
    pub tracking_id: Text,
    pub metadata: Json,
}

/// A history. Whoever changes a message copies it first, so one that is the same object as before has not changed.
pub type Messages = Vec<Rc<Message>>;

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum Block {
    Text(Text),
    /// Only inside a tool result.
    Json(Json),
    ToolUse(ToolUse),
    ToolResult(ToolResult),
    Reasoning(Reasoning),
    CachePoint {
        ttl: Option<Text>,
    },
    /// `{ text: { qualifiers, text } }` or `{ image: { format, source: { bytes } } }`.
    GuardContent(Json),
    /// `{ citations, content: [{ text }] }`.
    Citations(Json),
    Media(Box<Media>),
}

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct ToolUse {
    pub id: Text,
    pub name: Text,
    pub input: Json,
    pub signature: Option<Text>,
}

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct ToolResult {
    pub id: Text,
    pub is_error: bool,
    pub content: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MediaKind {
    Image,
    Audio,
    Video,
    Document,
}

impl MediaKind {
    pub fn name(self) -> &'static str {
        match self {
            MediaKind::Image => "image",
            MediaKind::Audio => "audio",
            MediaKind::Video => "video",
            MediaKind::Document => "document",
        }
    }
}

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct Media {
    pub kind: MediaKind,
    /// A file extension, such as `png`.
    pub format: Text,
    pub source: Source,
    // Only a document has these three.
    pub name: Text,
    pub context: Option<Text>,
    pub citations: Json,
}

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum Source {
    Base64(Base64),
    Url(Text),
    /// A file that was uploaded to a provider.
    FileId(Text),
    S3 {
        uri: Text,
        bucket_owner: Option<Text>,
    },
    Text(Text),
    Paragraphs(Vec<Text>),
}

impl Message {
    pub fn new(role: Role, content: Vec<Block>) -> Message {
        Message { role, content, tracking_id: Text::default(), metadata: Json::Absent }
    }

    /// Reads the JSON text of a list of messages.
    pub fn parse_list(source: impl Into<String>) -> Result<Messages, Failure> {
        let list = Json::parse_envelope(source).map_err(|error| Failure::unreadable("The conversation", error))?;
        let mut messages = Vec::with_capacity(list.items().len());
        for json in list.items() {
            messages.push(Rc::new(Message::from_json(json)?));
        }
        Ok(messages)
    }

    /// Readies messages for a request: `store` has the media that are held back, in their order.
    pub fn with_media(mut messages: Messages, store: Rc<dyn MediaStore>) -> Result<Messages, Failure> {
        let mut found = 0;
        for message in &mut messages {
            if has_media(&message.content) {
                locate_media(&mut Rc::make_mut(message).content, &store, &mut found);
            }
        }
        if found != store.count() {
            return Err(Failure::other("A message holds media whose bytes are not a Uint8Array."));
        }
        Ok(messages)
    }

    pub fn from_json(json: &Json) -> Result<Message, Failure> {
        let role = match json["role"].tag() {
            "user" => Role::User,
            "assistant" => Role::Assistant,
            other => return Err(Failure::other(&format!("A message's role is \"{other}\", not user or assistant."))),
        };
        let tracking_id = json["trackingId"].text().unwrap_or_default();
        Ok(Message { role, content: Block::list(&json["content"])?, tracking_id, metadata: json["metadata"].clone() })
    }

    pub fn tool_uses(&self) -> impl Iterator<Item = &ToolUse> {
        self.content.iter().filter_map(|block| if let Block::ToolUse(call) = block { Some(call) } else { None })
    }

    pub fn tool_results(&self) -> impl Iterator<Item = &ToolResult> {
        self.content.iter().filter_map(|block| if let Block::ToolResult(result) = block { Some(result) } else { None })
    }
}

/// Whether any of the blocks is media, or a result with some in it.
pub fn has_media(blocks: &[Block]) -> bool {
    blocks.iter().any(|block| match block {
        Block::ToolResult(result) => has_media(&result.content),
        block => matches!(block, Block::Media(_)),
    })
}

/// How many messages two histories start with that are the same objects.
pub fn shared_start(one: &[Rc<Message>], other: &[Rc<Message>]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| Rc::ptr_eq(one, other)).count()
}

fn locate_media(blocks: &mut [Block], store: &Rc<dyn MediaStore>, found: &mut usize) {
    for block in blocks {
        if let Block::ToolResult(result) = block {
            locate_media(&mut result.content, store, found);
        } else if let Block::Media(media) = block
            && let Source::Base64(base64) = &mut media.source
        {
            *found += usize::from(base64.locate(store, *found));
        }
    }
}

impl Block {
    /// Reads a list of blocks, or a string as one text block.
    pub fn list(json: &Json) -> Result<Vec<Block>, Failure> {
        if let Some(text) = json.text() {
            return Ok(vec![Block::Text(text)]);
        }
        let mut blocks = Vec::with_capacity(json.items().len());
        for item in json.items() {
            blocks.push(Block::from_json(item)?);
        }
        Ok(blocks)
    }

    fn from_json(json: &Json) -> Result<Block, Failure> {
        let (key, data) = json.members().first().map_or(("", &Json::Absent), |(key, data)| (key.escaped(), data));
        let text = |key: &str| data[key].text().unwrap_or_default();
        Ok(match key {
            "text" => Block::Text(data.text().unwrap_or_default()),
            "json" => Block::Json(data.clone()),
            "toolUse" => Block::ToolUse(ToolUse {
                id: text("toolUseId"),
                name: text("name"),
                input: data["input"].clone(),
                signature: data["reasoningSignature"].filled(),
            }),
            "toolResult" => Block::ToolResult(ToolResult {
                id: text("toolUseId"),
                is_error: data["status"].tag() == "error",
                content: Block::list(&data["content"])?,
            }),
            "reasoning" => Block::Reasoning(Reasoning::from_json(data)),
            "cachePoint" => Block::CachePoint { ttl: data["ttl"].text() },
            "guardContent" => Block::GuardContent(data.clone()),
            "citations" => Block::Citations(data.clone()),
            "image" => Media::block(MediaKind::Image, data)?,
            "audio" => Media::block(MediaKind::Audio, data)?,
            "video" => Media::block(MediaKind::Video, data)?,
            "document" => Media::block(MediaKind::Document, data)?,
            other => return Err(Failure::other(&format!("A message holds a block of an unknown kind, \"{other}\"."))),
        })
    }

    /// The block's key in the JSON form, for naming it in a warning.
    pub fn name(&self) -> &'static str {
        match self {
            Block::Text(_) => "text",
            Block::Json(_) => "json",
            Block::ToolUse(_) => "toolUse",
            Block::ToolResult(_) => "toolResult",
            Block::Reasoning(_) => "reasoning",
            Block::CachePoint { .. } => "cachePoint",
            Block::GuardContent(_) => "guardContent",
            Block::Citations(_) => "citations",
            Block::Media(media) => media.kind.name(),
        }
    }
}

impl Media {
    fn block(kind: MediaKind, data: &Json) -> Result<Block, Failure> {
        let no_source = || Failure::other(&format!("A message holds {} content with no source.", kind.name()));
        Ok(Block::Media(Box::new(Media {
            kind,
            format: data["format"].text().unwrap_or_default(),
            source: Source::from_json(&data["source"]).ok_or_else(no_source)?,
            name: data["name"].text().unwrap_or_default(),
            context: data["context"].text(),
            citations: data["citations"].clone(),
        })))
    }
}

impl Source {
    fn from_json(json: &Json) -> Option<Source> {
        let (key, data) = json.members().first()?;
        Some(match key.escaped() {
            "bytes" => Source::Base64(Base64::from_json(data)?),
            "url" => Source::at(data.text()?),
            "location" => match (data["type"].tag(), data["uri"].text()?) {
                ("url", url) => Source::at(url),
                ("fileId", uri) => Source::FileId(uri.decode().split_once(':')?.1.into()),
                (_, uri) => Source::S3 { uri, bucket_owner: data["bucketOwner"].text() },
            },
            "text" => Source::Text(data.text()?),
            "content" => Source::Paragraphs(data.items().iter().filter_map(|item| item["text"].text()).collect()),
            _ => return None,
        })
    }

    /// Few providers take a data URL as a URL, and all of them take its bytes.
    fn at(url: Text) -> Source {
        let plain = url.decode().into_owned();
        match plain.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((_, bytes)) => Source::Base64(bytes.into()),
            None => Source::Url(url),
        }
    }
}
