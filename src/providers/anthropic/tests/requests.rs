use super::*;
use crate::providers::claude::Claude;

const TOOLS: &str = "'toolSpecs':[{'name':'t','description':'d'}]";

fn sent_for(block: &str) -> (Json, Vec<String>) {
    let exchange = anthropic("{}", "{}", &format!("[{{'role':'user','content':[{block}]}}]"));
    (exchange.body()["messages"].first()["content"].first().clone(), exchange.call.take_warnings())
}

#[test]
fn what_a_model_takes_is_told_from_its_id() {
    for (id, sampling, forced_tool, prefill) in [
        ("claude-3-5-haiku-20241022", true, true, true),
        ("claude-opus-4-20250514", true, true, true),
        ("claude-sonnet-4-5-20250929", true, true, true),
        ("claude-sonnet-4-6", true, true, false),
        ("claude-opus-4-7", false, true, false),
        ("anthropic/Claude-Opus-4.8", false, true, false),
        ("claude-fable-5", false, true, false),
        ("claude-haiku-5-5", false, true, false),
        ("claude-fable-5-1", false, false, false),
        ("claude-sonnet-5-5@20261101", false, false, false),
        ("claude-opus-6", false, false, false),
        ("global.anthropic.claude-opus-4-7-v1:0", false, true, false),
        ("qwen-9-opus", true, true, true),
    ] {
        let model = Claude::named(id);
        let takes = (model.most_sampling_settings() > 0, model.takes_forced_tool(), model.takes_prefill());
        assert_eq!(takes, (sampling, forced_tool, prefill), "{id}");
    }
}

#[test]
fn settings_that_a_model_refuses_are_left_out_with_a_warning() {
    let config = "{'modelId':'claude-opus-5-5','temperature':0.5,'topP':0.9,'anthropicTools':[{'name':'search'}]}";
    let exchange = anthropic(config, &format!("{{{TOOLS},'toolChoice':{{'tool':{{'name':'t'}}}}}}"), HELLO);
    let body = exchange.body();
    assert!(body["temperature"].is_missing() && body["top_p"].is_missing());
    assert_eq!(body["tool_choice"], json("{'type':'auto'}"));
    assert_eq!(body["tools"].items().len(), 2, "the tools stay as they were, since thinking is bound to them");
    assert_eq!(exchange.call.take_warnings().len(), 2);
}

#[test]
fn thinking_gives_way_to_a_forced_tool() {
    let config = "{'params':{'thinking':{'type':'enabled','budget_tokens':1024}}}";
    let body = |choice: &str| anthropic(config, &format!("{{{TOOLS},'toolChoice':{{'{choice}':{{}}}}}}"), HELLO).body();
    assert!(body("any")["thinking"].is_missing());
    assert!(body("auto")["thinking"].is_present());
}

#[test]
fn a_final_reply_is_a_prefill_only_for_a_model_that_takes_one() {
    let history = "[{'role':'user','content':'Hello'},{'role':'assistant','content':'Well, '}]";
    let last = |config| anthropic(config, "{}", history).body()["messages"].items().last().unwrap()["content"].clone();
    assert_eq!(last("{}").first()["text"].tag(), "Well,");
    assert_eq!(last("{'modelId':'claude-sonnet-4-6'}").first()["text"].tag(), "Continue.");
    assert_eq!(last("{'params':{'thinking':{'type':'adaptive'}}}").first()["text"].tag(), "Continue.");
}

#[test]
fn thinking_goes_back_unchanged_and_only_to_the_model_that_wrote_it() {
    let content = r"[{'reasoning':{'text':' hm\n','signature':'s'}},{'reasoning':{'signature':'t'}},
        {'reasoning':{'redactedContent':'AAE='}},{'reasoning':{'text':'unsigned'}},{'text':'Hi'}]";
    let history =
        around(&["{}", "{'model':'claude-opus-4-5'}", "{'provider':'google'}"].map(|r| own_reply("1", content, r)));
    let exchange = anthropic("{}", "{}", &history);
    let expected = r"[{'type':'thinking','thinking':' hm\n','signature':'s'},{'type':'thinking','thinking':'','signature':'t'},
        {'type':'redacted_thinking','data':'AAE='},{'type':'text','text':'Hi'}]";
    assert_eq!(exchange.body()["messages"].items()[1]["content"], json(expected));
    assert_eq!(reply_types(&exchange)[1..], ["text", "text"]);
}

#[test]
fn another_model_on_this_protocol_gets_its_unsigned_thinking_back() {
    let reply = own_reply("1", "[{'reasoning':{'text':'hm'}},{'text':'Hi'}]", "{'model':'qwen'}");
    assert_eq!(reply_types(&anthropic("{'modelId':'qwen'}", "{}", &around(&[reply]))), ["thinking text"]);
}

#[test]
fn server_side_blocks_go_back_in_their_places_around_what_is_left_of_the_message() {
    let record = "{'replay':{'layout':[{'slot':'reasoning'},{'slot':'text'},{'type':'server_tool_use'},
        {'type':'web_search_tool_result'},{'slot':'text'}]}}";
    let types = |config: &str, content: &str| {
        reply_types(&anthropic(config, "{}", &around(&[own_reply("1", content, record)])))
    };
    let whole =
        "[{'reasoning':{'signature':'s'}},{'text':'a'},{'cachePoint':{}},{'citations':{'content':[{'text':'b'}]}}]";
    assert_eq!(types("{}", whole), ["thinking text server_tool_use web_search_tool_result text"]);
    assert_eq!(types("{'modelId':'claude-opus-4-5'}", whole), ["text server_tool_use web_search_tool_result text"]);
}

#[test]
fn the_result_of_a_call_made_by_server_side_code_goes_to_its_container() {
    let record = "{'replay':{'container':'box','layout':[{'slot':'toolUse','caller':{'tool_id':'code'}}]}}";
    let history = around(&[own_reply("1", "[{'toolUse':{'toolUseId':'a','name':'t','input':{}}}]", record)]);
    let body = anthropic("{'params':{'container':{'skills':[]}}}", "{}", &history).body();
    assert_eq!(body["container"], json("{'skills':[],'id':'box'}"));
    assert_eq!(body["messages"].items()[1]["content"].first()["caller"], json("{'tool_id':'code'}"));
}

#[test]
fn a_document_is_sent_in_the_form_that_keeps_its_settings() {
    for (document, expected) in [
        ("'format':'md','source':{'bytes':'aGk='}", "{'type':'text','text':'hi'}"),
        (
            "'format':'txt','source':{'text':'hi'},'citations':{'enabled':true}",
            "{'type':'document','source':{'type':'text','media_type':'text/plain','data':'hi'},'title':'n','citations':{'enabled':true}}",
        ),
        (
            "'format':'txt','source':{'content':[{'text':'a'},{'text':' '}]},'context':'c'",
            "{'type':'document','source':{'type':'content','content':[{'type':'text','text':'a'}]},'title':'n','context':'c'}",
        ),
    ] {
        assert_eq!(sent_for(&format!("{{'document':{{'name':'n',{document}}}}}")), (json(expected), Vec::new()));
    }
}

#[test]
fn an_image_is_typed_by_its_bytes() {
    let (sent, _) = sent_for("{'image':{'format':'png','source':{'bytes':'/9j/4AAQSkZJRgABAQ=='}}}");
    assert_eq!(sent["source"]["media_type"].tag(), "image/jpeg");
}

#[test]
fn content_that_cannot_be_sent_is_named_and_leaves_no_empty_message() {
    for (block, name) in [
        ("{'video':{'format':'mp4','source':{'bytes':'AA=='}}}", "video"),
        ("{'audio':{'format':'wav','source':{'bytes':'AA=='}}}", "audio"),
        ("{'document':{'name':'n','format':'docx','source':{'bytes':'AA=='}}}", "docx document"),
        ("{'image':{'format':'png','source':{'location':{'uri':'s3://a/b'}}}}", "S3 image"),
        ("{'guardContent':{'text':{'text':'a'}}}", "guardContent"),
    ] {
        let (sent, warnings) = sent_for(block);
        assert!(sent["text"].tag().starts_with(&format!("[The {name} ")));
        assert_eq!(warnings, [format!("Anthropic cannot take {name} content, so it was left out of the request.")]);
    }
}

#[test]
fn a_count_has_none_of_the_settings_that_its_endpoint_refuses() {
    let exchange = anthropic("{'temperature':1,'params':{'top_k':1,'thinking':{}}}", "{'systemPrompt':'s'}", HELLO);
    let (request, member) = exchange.protocol.count_request(&exchange.call).unwrap();
    let keys: Vec<_> = request.body.members().iter().map(|(key, _)| key.escaped()).collect();
    assert_eq!((keys, member), (vec!["model", "messages", "system", "thinking"], "input_tokens"));
}
