#![no_main]

belay_fuzz::reply_target!("openai-chat", "chat.dict");
