#![no_main]

belay_fuzz::reply_target!("openai-responses", "responses.dict");
