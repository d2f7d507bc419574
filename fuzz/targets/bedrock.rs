#![no_main]

belay_fuzz::reply_target!("bedrock", "bedrock.dict");
