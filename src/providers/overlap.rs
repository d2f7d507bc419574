//! Puts blocks that a gateway streams side by side, as it does parallel calls, one after the other.

use crate::json::Json;

/// How many calls or blocks back a piece's owner is looked for. Without a bound, a long list takes quadratic time.
pub const MAX_INTERLEAVED: usize = 256;

/// The frames of the blocks that began while a call was open. They wait for the end of the reply.
#[derive(Default)]
pub struct Overlap {
    /// The index of that call, which goes on streaming.
    streaming: Option<u64>,
    blocks: Vec<(u64, Vec<(String, Json)>)>,
}

impl Overlap {
    /// Notes that the block at `index` starts. `open_call` is the index of the call that is open, if one is.
    pub fn start(&mut self, index: Option<u64>, open_call: Option<u64>) {
        self.streaming = self.streaming.or(open_call.filter(|_| index.is_some() && index != open_call));
        if let Some(index) = index.filter(|_| self.streaming.is_some() && index != self.streaming) {
            self.blocks.push((index, Vec::new()));
        }
    }

    /// Keeps a frame of the block at `index` if it has to wait, and says so.
    pub fn hold(&mut self, index: Option<u64>, name: &str, data: &Json) -> bool {
        let mut recent = self.blocks.iter_mut().rev().take(MAX_INTERLEAVED);
        let block = recent.find(|(held, _)| index.is_none_or(|index| index == *held));
        block.map(|(_, frames)| frames.push((name.to_owned(), data.clone()))).is_some()
    }

    /// The frames that waited, with their names, block by block.
    pub fn release(&mut self) -> impl Iterator<Item = (String, Json)> + use<> {
        std::mem::take(self).blocks.into_iter().flat_map(|(_, frames)| frames)
    }
}
