#![no_main]

belay_fuzz::reply_target!("anthropic", "anthropic.dict");
