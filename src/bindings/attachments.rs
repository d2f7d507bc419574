//! What `toBlocks` forwards.

use wasm_bindgen::prelude::*;

use crate::attachments::plan;
use crate::browser::contract::parts::AttachmentPlan;
use crate::browser::contract::{Returned, ToJs};

#[wasm_bindgen(js_name = planAttachment, unchecked_return_type = "AttachmentPlan | undefined")]
pub fn plan_attachment(extension: &str, head: &[u8]) -> Returned {
    let plan = plan(extension, head).map(|plan| AttachmentPlan {
        kind: plan.kind.name().into(),
        format: plan.format.into(),
        mostBytes: plan.most_bytes,
        encoding: plan.encoding.map(Into::into),
        isTurned: plan.is_turned,
    });
    Ok(plan.to_js())
}
