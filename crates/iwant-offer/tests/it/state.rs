use std::collections::BTreeSet;
use std::time::Duration;

use iwant_core::Timestamp;
use iwant_core::interest::Status;
use iwant_offer::{Effect, Event, InterestState, LONGEST_RESPONSE_TIME, OutOfTurn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const DAY: Duration = Duration::from_hours(24);
const CONFIRM: Event = Event::BuyerConfirmed { respond_within: Duration::MAX };
const EVENTS: [Event; 9] = [
    CONFIRM,
    Event::Withdrawn,
    Event::SellerAccepted,
    Event::SellerDeclined,
    Event::SellerLeft,
    Event::SellerUnreachable,
    Event::Duplicated,
    Event::OfferGone,
    Event::DeadlinePassed,
];

fn start() -> Timestamp {
    Timestamp::from_unix_millis(0)
}

/// An interest, and what an observer has seen happen to it.
#[derive(Clone)]
struct History {
    state: InterestState,
    now: Timestamp,
    taken: Vec<Event>,
    effects: Vec<Effect>,
}

impl History {
    fn new(is_test: bool) -> Self {
        let state = InterestState::expressed(start(), is_test);
        Self { state, now: start(), taken: Vec::new(), effects: Vec::new() }
    }

    /// Lets time pass, tries an event, and checks all that must always hold.
    fn then(mut self, wait: Duration, event: Event) -> Self {
        self.now = self.now + wait;
        let seen = self.state.as_of(self.now);
        if let Ok((next, effects)) = self.state.apply(event, self.now) {
            assert!(!self.state.status().is_final(), "{event:?} followed a final status");
            assert!(!seen.status().is_final() || next == seen, "a status that was shown changed");
            self.state = next;
            self.taken.push(event);
            self.effects.extend(effects);
        }
        let count = |effect| self.effects.iter().filter(|&&other| other == effect).count();
        let both_said_yes = self.taken == [CONFIRM, Event::SellerAccepted];
        assert_eq!(count(Effect::ExchangeContacts), usize::from(both_said_yes));
        assert_eq!(self.state.status() == Status::ContactShared, both_said_yes);
        let buyer_said_yes = self.taken.first() == Some(&CONFIRM);
        let is_real = !self.state.is_test();
        assert_eq!(count(Effect::AskSeller), usize::from(buyer_said_yes && is_real));
        assert!(is_real || !both_said_yes, "a seller answered a test");
        assert!(buyer_said_yes || self.effects.is_empty());
        let longest = if self.state.status().is_final() { 30 * DAY } else { 14 * DAY };
        assert!(self.state.due_at() <= self.state.updated_at() + longest);
        self
    }
}

#[test]
fn in_every_order_of_events_contacts_need_both_yeses_and_a_final_status_stays() {
    fn explore(history: &History, depth: u32, reached: &mut BTreeSet<Status>) {
        reached.insert(history.state.status());
        for event in EVENTS.into_iter().filter(|_| depth > 0) {
            for wait in [Duration::ZERO, DAY, LONGEST_RESPONSE_TIME] {
                explore(&history.clone().then(wait, event), depth - 1, reached);
            }
        }
    }
    let mut reached = BTreeSet::new();
    // An interest changes at most twice, so four events leave two to disturb it.
    explore(&History::new(false), 4, &mut reached);
    explore(&History::new(true), 4, &mut reached);
    assert_eq!(reached, Status::ALL.into());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn the_same_holds_for_long_histories_at_any_times(
        is_test: bool,
        steps in prop::collection::vec((0..30 * 3600_u64, prop::sample::select(&EVENTS[..])), 0..40),
    ) {
        steps.into_iter().fold(History::new(is_test), |history, (seconds, event)| {
            history.then(Duration::from_secs(seconds), event)
        });
    }
}

#[test]
fn a_deadline_holds_before_any_timer_has_run() {
    let instant = Duration::from_millis(1);
    let expressed = InterestState::expressed(start(), false);
    assert_eq!(expressed.apply(CONFIRM, start() + DAY), Err(OutOfTurn { status: Status::Expired }));

    let (sent, _) = expressed.apply(CONFIRM, start() + DAY - instant).unwrap();
    assert!(sent.apply(Event::SellerAccepted, sent.due_at() - instant).is_ok());
    let late = sent.apply(Event::SellerAccepted, sent.due_at());
    assert_eq!(late, Err(OutOfTurn { status: Status::NoResponse }));
}

#[test]
fn a_late_timer_does_not_put_off_deletion() {
    let expressed = InterestState::expressed(start(), false);
    let (expired, _) = expressed.apply(Event::DeadlinePassed, start() + 20 * DAY).unwrap();
    assert_eq!(expired.due_at(), start() + 29 * DAY);
}
