#![no_main]

belay_fuzz::reply_target!("google", "google.dict");
