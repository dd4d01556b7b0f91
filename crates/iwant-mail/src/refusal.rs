//! Whose fault a 5xx reply is.
//!
//! Servers refuse our account, sender or quota with the same codes as a recipient, and at any
//! step. Such mail must wait for the operator, or all of it would be lost at once.

use crate::mail::MailError;

/// What was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// The greeting, the sign-in, or `MAIL FROM`.
    Sender,
    /// `RCPT TO`.
    Recipient,
    /// `DATA`, or the message after it.
    Content,
}

/// Replies that ask for a sign-in (RFC 4954).
const SIGN_IN: [u16; 4] = [530, 534, 535, 538];
/// Enhanced codes (RFC 3463, RFC 7505) of a mailbox that is not there, or is closed.
const NO_MAILBOX: [&str; 6] = ["5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10", "5.2.1"];
const MAILBOX_FULL: &str = "5.2.2";
/// The sender's address twice, and congestion, under which Gmail names its daily limit.
const OUR_CODES: [&str; 3] = ["5.1.7", "5.1.8", "5.4.5"];
const OUR_WORDS: [&str; 12] = [
    "sender",
    "sending",
    "sendas",
    "send as",
    "from address",
    "verif",
    "authenticat",
    "authoriz",
    "relay",
    "quota",
    "rate limit",
    "daily",
];

pub(crate) fn judge(step: Step, code: u16, reply: String) -> MailError {
    let words = reply.split_whitespace().filter(|word| !word.contains('@'));
    let words: Vec<_> = words.map(str::to_ascii_lowercase).collect();
    let mut bare = words.iter().map(|word| word.trim_matches(|c: char| !c.is_ascii_digit()));
    let enhanced = bare.find(|word| word.starts_with("5.")).unwrap_or_default();
    let text = words.join(" ");
    let is_ours = SIGN_IN.contains(&code)
        || OUR_CODES.contains(&enhanced)
        || OUR_WORDS.iter().any(|word| text.contains(word));
    let kind = match step {
        Step::Sender => MailError::Passing,
        _ if NO_MAILBOX.contains(&enhanced) && !text.contains("sender") => MailError::DeadAddress,
        _ if enhanced == MAILBOX_FULL && !text.contains("submission") => MailError::Permanent,
        _ if is_ours => MailError::Passing,
        // Before it has seen the message, a server's policy (5.7) can only be about us.
        Step::Recipient if enhanced.starts_with("5.7.") => MailError::Passing,
        Step::Recipient if matches!(code, 550 | 551 | 553) => MailError::DeadAddress,
        Step::Recipient | Step::Content => MailError::Permanent,
    };
    kind(reply)
}

#[cfg(test)]
mod tests {
    use super::Step::{Content, Recipient, Sender};
    use super::*;

    #[test]
    fn only_what_is_about_the_mail_or_its_recipient_is_final() {
        let waits: &[(Step, &str)] = &[
            (Sender, "550 no"),
            (Content, "550 5.4.5 Daily user sending limit exceeded"),
            (Recipient, "550 5.4.5 try tomorrow"),
            (Content, "554 Message rejected: Email address is not verified."),
            (Content, "554 5.2.252 SendAsDenied; a@b.example not allowed to send as c@b.example"),
            (Content, "554 5.2.2 mailbox full; SubmissionQuotaExceededException"),
            (Recipient, "553 5.7.1 <shop@b.example>: Sender address rejected: not owned by user"),
            (Recipient, "550 5.1.0 <shop@b.example>: Sender address rejected: User unknown"),
            (Recipient, "554 5.7.1 <a@b.example>: Recipient address rejected: Access denied"),
            (Recipient, "550 relay not permitted"),
            (Recipient, "530 go away"),
        ];
        let is_dead: &[(Step, &str)] = &[
            (Recipient, "550 5.1.1 <a@b.example>: User unknown in relay recipient table"),
            (Recipient, "550 <sender.quota@b.example> mailbox unavailable"),
            (Recipient, "556 5.1.10 the domain takes no mail"),
            (Content, "550 5.1.1 no such user"),
        ];
        let is_final: &[(Step, &str)] = &[
            (Recipient, "552 5.2.2 over quota"),
            (Content, "552 5.3.4 Message size exceeds fixed limit"),
            (Content, "554 5.7.1 looks like spam"),
            (Content, "550 no"),
        ];
        let kinds: [fn(String) -> MailError; 3] =
            [MailError::Passing, MailError::DeadAddress, MailError::Permanent];
        for (replies, kind) in [waits, is_dead, is_final].into_iter().zip(kinds) {
            for &(step, reply) in replies {
                assert_eq!(
                    judge(step, reply[..3].parse().unwrap(), reply.into()),
                    kind(reply.into())
                );
            }
        }
    }
}
