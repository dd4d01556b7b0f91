use iwant_app::App;
use serde_json::json;

use super::market::*;
use crate::harness::Database;

#[tokio::test]
async fn opening_a_link_changes_nothing_and_leaks_nothing() {
    let market = Market::with("interests.operator_name = 'Saws & Co'").await;
    let (interest, asked) = market.sent(1).await;
    let unconfirmed = market.express(2).await;
    market.form(&unconfirmed.confirm, &[("email", BUYER)]).await;
    let mut paths = ["answer", "report", "seller"].map(|kind| link(&asked, kind)).to_vec();
    paths.extend([
        link(&market.take("code").await, "withdraw"),
        "/privacy/data".into(),
        unconfirmed.confirm.clone(),
    ]);
    paths.extend(
        ["/privacy", "/terms", "/offers/shop/1", "/offers/shop/9", "/interest/answer/%FF"]
            .map(Into::into),
    );
    for path in paths {
        let page = market.get(&format!("{path}?action=accept&agree=yes")).await;
        assert!(page.text.contains("<header>Saws &amp; Co</header>"), "{path}: {}", page.text);
        let header = |name| page.headers[name].to_str().unwrap();
        assert_eq!(
            ["Cache-Control", "Referrer-Policy", "X-Frame-Options"].map(header),
            ["no-store", "same-origin", "DENY"]
        );
        assert!(header("Content-Security-Policy").starts_with("default-src 'none'"));
    }
    assert_eq!(
        [market.status(&interest).await, market.status(&unconfirmed).await],
        ["sent_to_seller", "awaiting_buyer_confirmation"]
    );
    assert!(market.mail().await.is_empty());
}

#[tokio::test]
async fn a_form_from_another_site_is_refused() {
    let market = Market::with("").await;
    let (interest, asked) = market.sent(1).await;
    let answer = link(&asked, "answer");
    for header in [
        ("Origin", "https://elsewhere.example"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "same-site"),
    ] {
        assert_eq!(market.form_with(&answer, ACCEPT, &[header]).await.status, 403);
    }
    assert_eq!(market.status(&interest).await, "sent_to_seller");
    market.form_with(&answer, ACCEPT, &[("Origin", ORIGIN)]).await;
    assert_eq!(market.status(&interest).await, "contact_shared");
}

#[tokio::test]
async fn markup_and_line_breaks_stay_text() {
    let market = Market::with("").await;
    let title = "Saw <script>a()</script> \"{{ 7 * 7 }}\"\r\nBcc: everyone";
    market.import("shop", [json!({"source_id": "1", "title": title, "description": title, "price_cents": 1, "seller": "s"})]).await;
    let arguments = json!({"offerUrl": offer_url(1), "message": "<script>b()</script>\r\n\r\nSubject: sold", "writtenBy": "person"});
    let interest = Interest::of(&market.tool("intent_express_interest", arguments).await);
    let mut shown = vec![market.get("/offers/shop/1").await.text];
    shown.push(market.form(&interest.confirm, &[("email", "\"><script>")]).await.text);
    shown.push(market.confirm(&interest, BUYER).await.text);
    let asked = market.take("interest").await;
    shown.extend([market.get(&link(&asked, "answer")).await.text, asked.html.clone()]);
    for html in shown {
        assert!(
            html.contains("&lt;script&gt;")
                && html.contains("{{ 7 * 7 }}")
                && !html.contains("<script"),
            "{html}"
        );
    }
    assert!(asked.html.contains("<br><br>Subject: sold</blockquote>"), "{}", asked.html);
    assert!(asked.subject.ends_with("\" Bcc: everyone"), "{}", asked.subject);
    assert!(
        asked
            .text
            .contains("written by the buyer:\n\n> <script>b()</script>\n> \n> Subject: sold\n"),
        "{}",
        asked.text
    );
}

#[tokio::test]
async fn an_operator_rewords_pages_and_mails() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    let toml = format!("interests.templates = '{}'", folder.path().display());
    write("terms.html", "Podmínky: {{ site.name }}");
    write("mail_code.txt", "\u{FEFF}Váš kód\r\n\r\nKód je {{ code }}\r\n\r\nDíky\r\n");
    let market = Market::with(&toml).await;
    assert_eq!(market.get("/terms").await.text, "Podmínky: 127.0.0.1");
    market.form(&market.express(1).await.confirm, &[("email", BUYER)]).await;
    let mail = market.take("code").await;
    assert!(
        mail.subject == "Váš kód"
            && mail.text.starts_with("Kód je ")
            && mail.html.contains(">Díky<")
    );

    let refusal = async || {
        App::builder(Database::sqlite().settings(&toml)).build().await.unwrap_err().to_string()
    };
    write("terms.html", "\n{% if %}");
    assert!(refusal().await.contains("terms.html:2"));
    write("term.html", "");
    assert!(refusal().await.contains("term.html is not the name of a template"));
}

#[tokio::test]
async fn the_server_declares_the_profile_and_its_terms() {
    let market = Market::with("interests.descriptor_path = '/holder.json'").await;
    assert_eq!(market.get("/holder.json").await.ok()["profiles"], json!(["offer"]));
    let terms = market.get("/terms").await.text;
    for statement in
        ["not an intermediary or an agent", "no claim to a reward", "do not act for either"]
    {
        assert!(terms.contains(statement), "{statement}");
    }
    assert!(market.get("/privacy").await.text.contains("to no outside source"));
}

#[tokio::test]
async fn the_privacy_page_names_outside_sources() {
    let market = Market::with("live.toolshop = {kind = 'ucp', url = 'https://127.0.0.1:9'}").await;
    assert!(market.get("/privacy").await.text.contains("<li>toolshop (127.0.0.1)</li>"));
}
