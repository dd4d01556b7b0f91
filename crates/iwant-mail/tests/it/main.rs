//! The SMTP adapter against a scripted server on loopback.

#![cfg(test)]

use std::sync::{Arc, Mutex};

use iwant_core::Timestamp;
use iwant_mail::{Mail, MailError, Mailer as _, Sender, Smtp, Wording};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

/// Answers a message by its recipient's name: `slow` when told to, and `busy` with 451.
#[derive(Default)]
struct Server {
    refuses_sender: bool,
    is_holding: Notify,
    may_answer: Notify,
    heard: Mutex<Vec<String>>,
}

impl Server {
    async fn start(self) -> (Arc<Self>, Smtp) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("smtp://{}", listener.local_addr().unwrap()).parse().unwrap();
        let server = Arc::new(self);
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serving.clone().talk(socket));
            }
        });
        (server, Smtp::new(url, Sender::new("shop@example.org", "Shop").unwrap(), None).unwrap())
    }

    async fn talk(self: Arc<Self>, mut socket: TcpStream) -> std::io::Result<()> {
        let (reader, mut writer) = socket.split();
        let (mut lines, mut recipient) = (BufReader::new(reader).lines(), String::new());
        writer.write_all(b"220 hello\r\n").await?;
        while let Some(line) = lines.next_line().await? {
            self.heard.lock().unwrap().push(line[..4].to_owned());
            let reply = match &line[..4] {
                "MAIL" if self.refuses_sender => "550 no",
                "RCPT" if line.contains("nobody") => "550 no",
                "RCPT" => {
                    recipient = line;
                    "250 ok"
                }
                "DATA" => {
                    writer.write_all(b"354 go on\r\n").await?;
                    while lines.next_line().await?.is_some_and(|line| line != ".") {}
                    if recipient.contains("slow") {
                        self.is_holding.notify_one();
                        self.may_answer.notified().await;
                    }
                    if recipient.contains("busy") { "451 later" } else { "250 taken" }
                }
                _ => "250 ok",
            };
            writer.write_all(format!("{reply}\r\n").as_bytes()).await?;
        }
        Ok(())
    }

    fn count(&self, command: &str) -> usize {
        self.heard.lock().unwrap().iter().filter(|heard| *heard == command).count()
    }
}

fn mail_to(name: &str) -> Mail {
    let wording =
        Wording { subject: "Ahoj".into(), text: "Děkuji".into(), html: "Děkuji".into() };
    let to = format!("{name}@example.com").parse().unwrap();
    Mail::new("1", "code", &to, wording, Timestamp::from_unix_millis(0))
}

#[tokio::test]
async fn a_reply_that_comes_too_late_is_not_taken_for_the_next_mails() {
    let (server, smtp) = Server::default().start().await;
    let slow = mail_to("slow");
    tokio::select! {
        _ = smtp.send(&slow) => panic!("the server has not answered"),
        () = server.is_holding.notified() => server.may_answer.notify_one(),
    }
    assert!(matches!(smtp.send(&mail_to("busy")).await, Err(MailError::Passing(_))));
    assert_eq!(smtp.send(&mail_to("ann")).await, Ok(()));
}

#[tokio::test]
async fn a_burst_of_mail_shares_a_connection() {
    let (server, smtp) = Server::default().start().await;
    for name in ["ann", "bob", "cy"] {
        smtp.send(&mail_to(name)).await.unwrap();
    }
    assert_eq!((server.count("EHLO"), server.count("DATA")), (1, 3));
}

#[tokio::test]
async fn the_same_reply_is_final_for_a_recipient_and_not_for_the_sender() {
    let (server, smtp) = Server::default().start().await;
    smtp.check().await.unwrap();
    assert_eq!((server.count("MAIL"), server.count("RCPT")), (1, 0));
    assert!(matches!(smtp.send(&mail_to("nobody")).await, Err(MailError::DeadAddress(_))));

    let (_, smtp) = Server { refuses_sender: true, ..Server::default() }.start().await;
    assert!(matches!(smtp.send(&mail_to("ann")).await, Err(MailError::Passing(_))));
    assert!(smtp.check().await.unwrap_err().to_string().contains("sender"));
}
