//! What a file has to look like, so that a wrong one is refused at its first bytes and not after its last.

use crate::failure::Failure;

/// llama.cpp, built for the web, cannot seek further.
const LARGEST_GGUF: u64 = i32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Gguf,
    Wasm,
    Script,
}

strings!(Format { Gguf = "gguf", Wasm = "wasm", Script = "script", });

impl Format {
    /// How much of a file [`Format::check_start`] needs.
    pub const START_BYTES: usize = 32;

    /// `start` is shorter than [`Format::START_BYTES`] only if the file is.
    pub fn check_start(self, start: &[u8]) -> Result<(), Failure> {
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
        let (is_right, name) = match self {
            Format::Gguf => (start.starts_with(b"GGUF"), "a GGUF file"),
            Format::Wasm => (start.starts_with(b"\0asm"), "WebAssembly"),
            Format::Script => (!start.is_empty() && !text.starts_with(b"<"), "a script"),
        };
        Err(Failure::other(&match text {
            _ if is_right => return Ok(()),
            _ if start.is_empty() => "It is empty.".to_owned(),
            [b'<', ..] => format!(
                "It is an HTML page, not {name}. Give the address of the file itself: a site may answer a wrong path \
                 with its front page, and on Hugging Face a file is under /resolve/, not /blob/."
            ),
            _ if text.starts_with(b"version https://git-lfs") => {
                format!("It is a Git LFS pointer, not {name}. Run \"git lfs pull\", and serve the file that it brings.")
            }
            _ => format!("It is not {name}."),
        }))
    }

    pub fn check_size(self, bytes: u64) -> Result<(), Failure> {
        if self != Format::Gguf || bytes <= LARGEST_GGUF {
            return Ok(());
        }
        Err(Failure::other(&format!(
            "It has {bytes} bytes or more, which is over the limit of 2 GB for one file. Split it with \
             llama-gguf-split, and give the list of its parts."
        )))
    }
}
