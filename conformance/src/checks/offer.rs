use serde_json::{Value, json};

use super::tools::has_tools;
use crate::run::{Run, with};
use crate::server::{Answer, Caller};
use crate::shape;
use crate::verdict::{Stop, Verdict, require, skip};

checks! { Offer offer:
    Must "3" tools "The server has all three tools"
    Must "3" no_contact_fields "No tool asks for a contact or a price"
    Must "3" structured "A call needs no sign-in, and its result is structuredContent of type interest"
    Should "3" text "The result is repeated as text"
    Must "3.2" unknown_code "An unknown code has no status"
    Must "3" closed_arguments "An undeclared argument is a tool error"
    Must "5.2" no_price "A price field is refused"
    Must "5.3" no_contact_in_message "A message with a contact is a tool error"
    Must "3.1" own_host "An offer on another host is a tool error"
    Must "4" lifecycle "A new interest awaits the person, keeps its message to itself, and can be withdrawn"
}

const EXPRESS: &str = "intent_express_interest";
const GET: &str = "intent_get_interest";
const WITHDRAW: &str = "intent_withdraw_interest";
pub(super) const TOOLS: [&str; 3] = [EXPRESS, GET, WITHDRAW];

const MESSAGE: &str = "Is it still available? This is a conformance test.";
const UNKNOWN_CODE: &str = "ConformanceUnknownCode0000000000";
const FORBIDDEN_FIELDS: [&str; 9] =
    ["mail", "phone", "name", "address", "handle", "contact", "price", "deposit", "budget"];

async fn call(run: &Run, tool: &str, arguments: Value) -> Verdict<Answer> {
    run.server.call_as(Caller::Nobody, tool, arguments).await
}

/// The given offer, else one that a match names, else a page of the server that is no offer.
async fn offer_url(run: &Run) -> Value {
    if let Some(given) = &run.suite.offer_url {
        return json!(given);
    }
    let matches = run.sample().await.map(|sample| sample.matches.as_slice()).unwrap_or_default();
    let named = matches.iter().find_map(|found| found.get("x_iwant_offer_url").cloned());
    named.unwrap_or_else(|| json!(run.server.addresses.rest(&["conformance-no-such-offer"])))
}

/// Arguments that the server takes. Without them, a refusal would prove nothing.
async fn acceptable(run: &Run) -> Verdict<(Value, Value)> {
    let arguments = json!({"offerUrl": offer_url(run).await, "message": MESSAGE});
    match call(run, EXPRESS, arguments.clone()).await?.result {
        Ok(result) => Ok((arguments, result)),
        Err(error) => {
            skip(&format!("name one of the server's offers with --offer-url; ours got: {error}"))
        }
    }
}

async fn is_tool_error(run: &Run, cases: &[(&str, Value)]) -> Verdict {
    let (arguments, _) = acceptable(run).await?;
    for (what, fields) in cases {
        let answer = call(run, EXPRESS, with(arguments.clone(), fields.clone())).await?;
        answer.refused(what)?;
        require!(
            answer.reply.body["result"]["isError"] == true,
            "{what} is refused, but not with isError"
        );
    }
    Ok(())
}

async fn tools(run: &Run) -> Verdict {
    has_tools(run, &TOOLS)
}

async fn no_contact_fields(run: &Run) -> Verdict {
    for tool in TOOLS.iter().filter_map(|name| run.server.tool(name)) {
        for (field, _) in tool["inputSchema"]["properties"].as_object().into_iter().flatten() {
            let is_forbidden =
                FORBIDDEN_FIELDS.iter().any(|word| field.to_lowercase().contains(word));
            require!(!is_forbidden, "{} takes {field}", tool["name"]);
        }
    }
    Ok(())
}

/// The whole MCP result for a code that names nothing.
async fn unknown(run: &Run) -> Verdict<Value> {
    let answer = call(run, GET, json!({"interestCode": UNKNOWN_CODE})).await?;
    let result = answer.reply.body["result"].clone();
    answer.accepted().map(|_| result)
}

async fn structured(run: &Run) -> Verdict {
    shape::check("interest", &unknown(run).await?["structuredContent"])
}

async fn text(run: &Run) -> Verdict {
    let result = unknown(run).await.map_err(|stop| stop.as_obstacle())?;
    require!(
        result["content"][0]["text"].as_str().is_some_and(|text| !text.is_empty()),
        "it has no text"
    );
    Ok(())
}

async fn unknown_code(run: &Run) -> Verdict {
    let answer = call(run, GET, json!({"interestCode": UNKNOWN_CODE})).await?;
    let result = answer.accepted().map_err(|stop| Stop::as_obstacle(&stop))?;
    require!(result["found"] == false, "found is {}", result["found"]);
    Ok(())
}

async fn closed_arguments(run: &Run) -> Verdict {
    is_tool_error(run, &[("an email argument", json!({"email": "buyer@example.com"}))]).await
}

async fn no_price(run: &Run) -> Verdict {
    is_tool_error(run, &[("a price argument", json!({"price": 100}))]).await
}

async fn no_contact_in_message(run: &Run) -> Verdict {
    let messages = [
        ("a phone number", "Please call me on +1 202 555 0143."),
        ("an e-mail address", "Please write to buyer@example.com."),
        ("a URL", "I am at https://example.com/buyer."),
        ("a messenger handle", "Find me on Telegram as @example_buyer."),
    ];
    is_tool_error(run, &messages.map(|(what, message)| (what, json!({"message": message})))).await
}

async fn own_host(run: &Run) -> Verdict {
    is_tool_error(
        run,
        &[("another host's URL", json!({"offerUrl": "https://conformance.invalid/1"}))],
    )
    .await
}

async fn lifecycle(run: &Run) -> Verdict {
    let (_, expressed) = acceptable(run).await?;
    shape::check("interest", &expressed)?;
    if expressed["status"] == "not_available" {
        return skip("the offer cannot take an interest; name one that can with --offer-url");
    }
    require!(
        expressed["status"] == "awaiting_buyer_confirmation",
        "it begins as {}",
        expressed["status"]
    );
    for field in ["interestCode", "confirmUrl"] {
        require!(expressed[field].is_string(), "the result has no {field}");
    }
    for (tool, status) in
        [(GET, "awaiting_buyer_confirmation"), (WITHDRAW, "withdrawn"), (GET, "withdrawn")]
    {
        let answer = call(run, tool, json!({"interestCode": expressed["interestCode"]})).await?;
        require!(!answer.reply.body.to_string().contains(MESSAGE), "{tool} shows the message");
        let result = answer.accepted()?;
        shape::check("interest", &result)?;
        require!(
            result["status"] == status,
            "{tool} gave the status {}, not {status}",
            result["status"]
        );
    }
    Ok(())
}
