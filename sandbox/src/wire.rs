//! What the child tells its parent. Each message is a tag, a length and some text.

use std::borrow::Cow;

pub enum Message {
    Output(String),
    Finished,
    Failed { class: String, report: String },
    OutOfMemory,
}

const HEADER: usize = 5;

impl Message {
    /// The text must be shorter than 4 GiB.
    pub fn encode(&self) -> Vec<u8> {
        let (tag, text): (u8, Cow<'_, str>) = match self {
            Self::Output(text) => (b'o', (&**text).into()),
            Self::Finished => (b'.', "".into()),
            Self::Failed { class, report } => (b'!', format!("{class}\n{report}").into()),
            Self::OutOfMemory => (b'm', "".into()),
        };
        [&[tag][..], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
    }

    /// Takes the first message from `bytes`, if all of it is there.
    pub fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let (&[tag, length @ ..], rest) = bytes.split_first_chunk::<HEADER>()?;
        let (text, rest) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
        *bytes = rest;
        let text = String::from_utf8_lossy(text);
        Some(match tag {
            b'o' => Self::Output(text.into()),
            b'.' => Self::Finished,
            b'm' => Self::OutOfMemory,
            _ => {
                let (class, report) = text.split_once('\n').unwrap_or_default();
                Self::Failed { class: class.into(), report: report.into() }
            }
        })
    }
}
