//! What a provider is known to refuse of media, however the rest of a request looks.

use crate::conversation::{Block, Media, MediaKind, Source, media};

use super::items::Item;

const NOT_UTF8: &str =
    "it is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as \"CSV UTF-8\") and attach it again";

/// Counts are for a whole request, history included.
#[derive(Clone, Copy)]
pub struct MediaLimits {
    pub documents: usize,
    pub document_bytes: usize,
    pub images: usize,
    pub image_bytes: usize,
    pub image_side_pixels: usize,
    /// Whether a text document's bytes go as they are. If not, they have to become text.
    pub takes_text_files: bool,
}

/// Leaves an item out, for a reason that ends a sentence.
type Exclude<'a> = &'a mut dyn FnMut(&mut Item, &str);

impl MediaLimits {
    pub const NONE: MediaLimits = MediaLimits {
        documents: usize::MAX,
        document_bytes: usize::MAX,
        images: usize::MAX,
        image_bytes: usize::MAX,
        image_side_pixels: usize::MAX,
        takes_text_files: false,
    };

    pub(super) fn enforce(&self, items: &mut [Item], exclude: Exclude) {
        for item in items.iter_mut() {
            if let Err(reason) = self.admit(item) {
                exclude(item, &reason);
            }
        }
        keep_within(items, MediaKind::Document, self.documents, exclude);
        keep_within(items, MediaKind::Image, self.images, exclude);
    }

    /// Decodes a text file if that has to be done, or says why an item's media cannot be sent.
    fn admit(&self, item: &mut Item) -> Result<(), String> {
        let Some(media @ Media { source: Source::Base64(base64), .. }) = item.media() else { return Ok(()) };
        if media.kind == MediaKind::Document && media::is_textual(media) && !self.takes_text_files {
            let source = Source::Text(media::document_text(media).ok_or(NOT_UTF8)?);
            item.replace(Block::Media(Box::new(Media { source, ..media.clone() })));
            return Ok(());
        }
        let (most_bytes, side) = match media.kind {
            MediaKind::Image => (self.image_bytes, media::longest_side(base64).unwrap_or(0)),
            MediaKind::Document => (self.document_bytes, 0),
            MediaKind::Audio | MediaKind::Video => return Ok(()),
        };
        let over = |amount: usize, unit: &str, most: usize| {
            if amount > most { Err(format!("it has {amount} {unit}, and the limit is {most}")) } else { Ok(()) }
        };
        over(base64.byte_count(), "bytes", most_bytes)?;
        over(side, "pixels on one side", self.image_side_pixels)
    }
}

/// Turns the latest text documents into text, which keeps a cached prefix as it is. Past those, the oldest media go.
fn keep_within(items: &mut [Item], kind: MediaKind, most: usize, exclude: Exclude) {
    let is_counted = |item: &&mut Item| item.media().is_some_and(|media| media.kind == kind);
    let mut surplus = items.iter_mut().filter(is_counted).count().saturating_sub(most);
    for item in items.iter_mut().rev().filter(is_counted) {
        surplus -= usize::from(surplus > 0 && item.make_plainer());
    }
    for item in items.iter_mut().filter(is_counted).take(surplus) {
        exclude(item, &format!("a request may hold only {most} {}s", kind.name()));
    }
}
