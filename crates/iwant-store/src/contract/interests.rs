//! The contract of [`OfferStore`].

use std::time::Duration;

use futures_util::future::{join, join_all};

use iwant_core::interest::Status::{
    self, AwaitingBuyerConfirmation, ContactShared, SentToSeller, Withdrawn,
};

use super::at;
use crate::interests::SellerStatus::{Invited, OptedOut, Reachable, Undeliverable};
use crate::interests::{INVITATION, InterestRecord, OfferStore, Saved, SellerRecord, SellerStatus};
use crate::people::{Block, MailFilter, MailOutcome, MailRecord, Quota};

/// Runs every case, each on a fresh store.
pub async fn run<S: OfferStore>(fresh: impl AsyncFn() -> S) {
    a_seller_is_invited_once(&fresh().await).await;
    only_the_seller_undoes_an_opt_out(&fresh().await).await;
    of_two_racing_changes_exactly_one_is_stored(&fresh().await).await;
    a_refused_change_leaves_nothing(&fresh().await).await;
    quotas_are_exact_and_lapse(&fresh().await).await;
    mail_to_one_recipient_keeps_its_order(&fresh().await).await;
    an_interest_takes_its_mail_with_it(&fresh().await).await;
    a_bounce_retires_its_address(&fresh().await).await;
    blocks_and_forwards_are_kept(&fresh().await).await;
}

fn mail(id: &str, recipient: u8, interest: Option<&str>) -> MailRecord {
    let (id, kind, interest) = (id.into(), id.into(), interest.map(Into::into));
    MailRecord {
        id,
        kind,
        recipient: [recipient; 32],
        interest,
        is_bulk: false,
        sealed: vec![1],
        created_at: at(0),
    }
}

pub(super) fn interest(id: &str, version: u64, status: Status) -> InterestRecord {
    InterestRecord {
        id: id.into(),
        version,
        status,
        offer: [7; 32],
        seller: "s".into(),
        buyer: (status != AwaitingBuyerConfirmation).then_some([8; 32]),
        check_at: at(10),
        reported_at: None,
        sealed: vec![2],
    }
}

fn quota(subject: u8, limit: u32) -> Quota {
    Quota { subject: [subject; 32], limit, period: Duration::from_secs(60) }
}

fn given_up(is_address_dead: bool, notice: Option<MailRecord>) -> MailOutcome {
    MailOutcome::GivenUp { reason: "550".into(), is_address_dead, notice }
}

/// The kinds of some unsent mail, which here are their ids too.
async fn unsent(store: &impl OfferStore, filter: MailFilter<'_>) -> Vec<String> {
    store.unsent_mail(filter, 9).await.unwrap().into_iter().map(|mail| mail.kind).collect()
}

/// Adds a seller, and returns their status and whether an invitation was queued.
async fn add(
    store: &impl OfferStore,
    id: &str,
    address: u8,
    status: SellerStatus,
) -> (SellerStatus, bool) {
    let (handle, invitation) = (format!("{id}{address}"), mail(INVITATION, address, None));
    let (address, sealed) = ([address; 32], vec![3]);
    let seller = SellerRecord { id: id.into(), handle, address, status, sealed, updated_at: at(0) };
    let statuses = store.add_sellers(&[(seller, invitation)]).await.unwrap();
    (statuses[0], store.delete_mail_to(&address, None).await.unwrap() == 1)
}

async fn a_seller_is_invited_once(store: &impl OfferStore) {
    assert_eq!(add(store, "b", 1, Invited).await, (Invited, true));
    assert_eq!(add(store, "b", 1, Invited).await, (Invited, false));
    assert_eq!(add(store, "b", 1, Reachable).await, (Reachable, false));
    assert_eq!(add(store, "b", 1, Invited).await, (Reachable, false));
    assert_eq!(add(store, "b", 2, Invited).await, (Invited, true));
    assert_eq!(add(store, "a", 2, Reachable).await, (Reachable, false));

    assert_eq!(store.seller_by_handle("b1").await.unwrap(), None);
    let all = store.sellers(None, 9).await.unwrap();
    assert_eq!(store.sellers_by_address(&[2; 32]).await.unwrap(), all);
    assert_eq!(store.sellers(Some("a"), 9).await.unwrap(), all[1..]);
    assert_eq!(store.sellers_by_id(&["a", "z"]).await.unwrap(), all[..1]);
    assert_eq!(store.seller_counts().await.unwrap(), [(Invited, 1), (Reachable, 1)]);
}

async fn only_the_seller_undoes_an_opt_out(store: &impl OfferStore) {
    add(store, "a", 1, Reachable).await;
    add(store, "second id", 1, Reachable).await;
    assert!(store.set_seller_consent("a1", false, at(1)).await.unwrap());
    assert_eq!(store.seller_counts().await.unwrap(), [(OptedOut, 2)]);
    assert_eq!(add(store, "a", 1, Reachable).await, (OptedOut, false));
    assert!(store.remove_seller("a").await.unwrap().is_some());
    assert!(!store.set_seller_consent("a1", true, at(1)).await.unwrap());
    assert_eq!(add(store, "a", 1, Reachable).await, (OptedOut, false));
    assert_eq!(add(store, "renamed", 1, Reachable).await, (OptedOut, false));
    assert_eq!(add(store, "a", 2, Reachable).await, (OptedOut, true));

    assert!(store.set_seller_consent("a2", true, at(2)).await.unwrap());
    assert_eq!(add(store, "a", 2, Invited).await, (Reachable, false));
}

async fn of_two_racing_changes_exactly_one_is_stored(store: &impl OfferStore) {
    for round in 0..20 {
        let id = format!("i{round}");
        store.create_interest(&interest(&id, 0, SentToSeller)).await.unwrap();
        let end = async |status| {
            let ended = interest(&id, 1, status);
            let mail = [mail(&format!("{id} {status}"), round, Some(&id))];
            store.update_interest(&ended, &[], &mail, at(1)).await.unwrap()
        };
        let winner = match join(end(Withdrawn), end(ContactShared)).await {
            (Saved::Done, Saved::Stale) => Withdrawn,
            (Saved::Stale, Saved::Done) => ContactShared,
            both => panic!("not exactly one winner: {both:?}"),
        };
        assert_eq!(store.interest(&id).await.unwrap().unwrap().status, winner);
        assert_eq!(unsent(store, MailFilter::To(&[round; 32])).await, [format!("{id} {winner}")]);
    }
}

async fn a_refused_change_leaves_nothing(store: &impl OfferStore) {
    let send = async |id: &str, quotas: &[Quota]| {
        let mail = [mail(id, 1, Some(id))];
        store.update_interest(&interest(id, 1, SentToSeller), quotas, &mail, at(1)).await.unwrap()
    };
    for id in ["a", "b"] {
        store.create_interest(&interest(id, 0, AwaitingBuyerConfirmation)).await.unwrap();
    }
    assert_eq!(send("a", &[quota(1, 1), quota(2, 0)]).await, Saved::OverQuota(1));
    assert_eq!(send("a", &[quota(1, 1)]).await, Saved::Done);
    assert_eq!(send("b", &[]).await, Saved::Duplicate);
    assert_eq!(send("unknown", &[]).await, Saved::Stale);

    assert_eq!(store.queued_mail().await.unwrap(), 1);
    assert_eq!(store.interests_of_buyer(&[8; 32]).await.unwrap(), [interest("a", 1, SentToSeller)]);
    assert_eq!(store.interests_of_seller("s").await.unwrap().len(), 2);
    assert_eq!(
        store.interest_counts().await.unwrap(),
        [(AwaitingBuyerConfirmation, 1), (SentToSeller, 1)]
    );
}

async fn quotas_are_exact_and_lapse(store: &impl OfferStore) {
    let take = async |time| store.use_quotas(&[quota(1, 3)], &[], at(time)).await.unwrap();
    let results = join_all((0..8).map(|_| take(0))).await;
    assert_eq!(results.iter().filter(|used_up| used_up.is_none()).count(), 3);
    assert_eq!((take(59).await, take(60).await), (Some(0), None));
    assert_eq!(store.purge_quotas(at(119)).await.unwrap(), 0);
    assert_eq!(store.purge_quotas(at(120)).await.unwrap(), 1);
}

async fn mail_to_one_recipient_keeps_its_order(store: &impl OfferStore) {
    let queued = [mail("z", 1, None), mail("a", 1, None), mail("other", 2, None)];
    store.use_quotas(&[], &queued, at(0)).await.unwrap();
    let lease = async |time| store.lease_mail(at(time), at(time + 10), 9).await.unwrap();

    let mut leases = join_all([lease(0), lease(0)]).await.concat();
    leases.sort_by(|a, b| a.mail.id.cmp(&b.mail.id));
    let [other, lapsed] = leases.try_into().unwrap();
    assert_eq!((&other.mail, &lapsed.mail), (&queued[2], &queued[0]));
    assert!(store.settle_mail(&other, &MailOutcome::Sent).await.unwrap());

    let [second] = lease(10).await.try_into().unwrap();
    assert!(!store.settle_mail(&lapsed, &MailOutcome::Sent).await.unwrap());
    let delayed = MailOutcome::Delayed { reason: "451".into(), until: at(50) };
    assert!(store.settle_mail(&second, &delayed).await.unwrap());
    assert_eq!(unsent(store, MailFilter::Delayed).await, ["z"]);
    assert_eq!(lease(49).await, []);
    let [third] = lease(50).await.try_into().unwrap();
    assert!(store.settle_mail(&third, &given_up(false, None)).await.unwrap());
    assert_eq!(lease(50).await[0].mail, queued[1]);

    let [failed] = store.unsent_mail(MailFilter::GivenUp, 9).await.unwrap().try_into().unwrap();
    assert_eq!((failed.attempts, failed.reason.as_deref()), (3, Some("550")));
    assert_eq!(store.retry_failed_mail(at(51)).await.unwrap(), 1);
    assert_eq!(lease(51).await[0].mail, queued[0]);
    assert_eq!(store.purge_mail(at(1)).await.unwrap(), 2);
}

async fn an_interest_takes_its_mail_with_it(store: &impl OfferStore) {
    store.create_interest(&interest("i", 0, AwaitingBuyerConfirmation)).await.unwrap();
    let update = async |interest: &InterestRecord, id: &str| {
        store.update_interest(interest, &[], &[mail(id, 1, Some("i"))], at(1)).await.unwrap();
        unsent(store, MailFilter::About("i")).await
    };
    assert_eq!(update(&interest("i", 1, SentToSeller), "ask").await, ["ask"]);
    assert_eq!(update(&interest("i", 2, Withdrawn), "end").await, ["end"]);
    let reported = InterestRecord { reported_at: Some(at(1)), ..interest("i", 3, Withdrawn) };
    assert_eq!(update(&reported, "more").await, ["more", "end"]);
    assert_eq!(store.reported_interests(9).await.unwrap(), [reported]);

    let take =
        async |time| store.take_due_interests(at(time), at(time + 5), 9).await.unwrap().len();
    assert_eq!([take(9).await, take(10).await, take(14).await, take(15).await], [0, 1, 0, 1]);
    assert_eq!(store.delete_interests(&["i", "unknown"]).await.unwrap(), 1);
    assert_eq!((store.interest("i").await.unwrap(), store.queued_mail().await.unwrap()), (None, 0));
}

async fn a_bounce_retires_its_address(store: &impl OfferStore) {
    add(store, "s", 1, Reachable).await;
    store.create_interest(&interest("i", 0, SentToSeller)).await.unwrap();
    let bulk = MailRecord { is_bulk: true, ..mail("bulk", 3, None) };
    store.use_quotas(&[], &[bulk, mail("ask", 1, Some("i"))], at(0)).await.unwrap();
    let [ask] = store.lease_mail(at(0), at(9), 1).await.unwrap().try_into().unwrap();
    store.settle_mail(&ask, &given_up(true, Some(mail("notice", 2, None)))).await.unwrap();

    assert_eq!(add(store, "other", 4, Reachable).await, (Reachable, false));
    assert_eq!(store.sellers_by_id(&["s"]).await.unwrap()[0].status, Undeliverable);
    assert_eq!(unsent(store, MailFilter::To(&[2; 32])).await, ["notice"]);
    assert_eq!(store.take_due_interests(at(1), at(5), 9).await.unwrap().len(), 1);
    store.update_interest(&interest("i", 1, Withdrawn), &[], &[], at(1)).await.unwrap();
    assert_eq!(store.retry_failed_mail(at(1)).await.unwrap(), 0);
    assert_eq!(unsent(store, MailFilter::GivenUp).await, ["ask"]);
}

async fn blocks_and_forwards_are_kept(store: &impl OfferStore) {
    let block = Block { subject: [1; 32], since: Some(at(1)), ..Block::default() };
    for since in [at(1), at(2)] {
        store.block(&Block { since: Some(since), ..block.clone() }).await.unwrap();
    }
    assert!(store.is_blocked(&[[2; 32], [1; 32]]).await.unwrap());
    assert_eq!(store.blocks(9).await.unwrap(), [block]);
    store.unblock(&[[1; 32]]).await.unwrap();
    assert!(!store.is_blocked(&[[1; 32]]).await.unwrap());
    store.create_forward("f", &[5], at(10)).await.unwrap();
    assert_eq!(store.forward("f", at(9)).await.unwrap(), Some(vec![5]));
    assert_eq!(store.forward("f", at(10)).await.unwrap(), None);
    assert_eq!(store.purge_forwards(at(10)).await.unwrap(), 1);
}
