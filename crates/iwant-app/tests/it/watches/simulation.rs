//! Thirty days of a changing catalogue, failing receivers and dying workers, against a naive model.
//!
//! The model has no feed, index or outbox. Whenever a watch says that it was checked, the model
//! looks at every listing.

use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use fastrand::Rng;
use iwant_app::{App, Clock as _};
use iwant_core::watch::{EventPage, EventType, Watch, WatchPage, WatchStatus};
use iwant_core::{Amount, Currency, EventId, Listing, Timestamp, WatchId};
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection as _, SqliteConnection};

use super::{HOUR, MINUTE, Receivers, pass, with_receivers};
use crate::harness::TestApp;

const SETTINGS: &str = "want_lifetime = '5d'\nwatches.event_retention = '2d'\n\
                        retention = { wants = '1d', tombstones = '2d', outcomes = '2d' }";
const KINDS: [&str; 3] = ["Cordless drill", "Garden hose", "Table lamp"];
const HOSTS: [&str; 3] = ["steady.example", "flaky.example", "frail.example"];
const LISTINGS: usize = 36;
const DAYS: u32 = 30;
const STEPS_A_DAY: u32 = 4;

#[derive(Clone)]
struct Item {
    listing: Listing,
    restocks: u32,
}

type Catalogue = BTreeMap<String, Item>;

#[derive(Default)]
struct ModelWatch {
    last_checked_at: Option<Timestamp>,
    /// For each listing, the lowest price announced, and its restocks by then.
    announced: BTreeMap<String, (Amount, u32)>,
}

impl ModelWatch {
    fn check(&mut self, watch: &Watch, catalogue: &Catalogue) -> Vec<(String, Amount)> {
        let (want, mut news) = (watch.want.demand(), Vec::new());
        for (id, Item { listing, restocks }) in catalogue {
            let price = listing.price_cents;
            let matches = listing.title == want.title
                && Some(price) <= want.price_cents
                && listing.in_stock != Some(false);
            let before = self.announced.get(id).copied();
            if matches && before.is_none_or(|(lowest, seen)| price < lowest || *restocks > seen) {
                self.announced.insert(
                    id.clone(),
                    (before.map_or(price, |(lowest, _)| lowest.min(price)), *restocks),
                );
                news.push((id.clone(), price));
            }
        }
        news
    }
}

struct Simulation {
    site: TestApp,
    receivers: Arc<Receivers>,
    rng: Rng,
    catalogue: Catalogue,
    next_id: usize,
    model: BTreeMap<WatchId, ModelWatch>,
    cursor: String,
    /// The watch of every event of matches.
    events: BTreeMap<EventId, WatchId>,
    /// Watches that were cancelled or paused, and so may end with events unsent.
    interrupted: BTreeSet<WatchId>,
    /// How often each kind of thing happened.
    tally: BTreeMap<&'static str, usize>,
}

impl Simulation {
    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    async fn watches(&self) -> Vec<Watch> {
        serde_json::from_value::<WatchPage>(self.site.get("/v1/watches").await.ok())
            .unwrap()
            .watches
    }

    async fn change_catalogue(&mut self) {
        let (store, now, rng) = (self.site.app.store(), self.site.clock.now(), &mut self.rng);
        for _ in 0..8 {
            while self.catalogue.len() < LISTINGS {
                self.next_id += 1;
                let (id, price) = (self.next_id.to_string(), Amount(rng.u64(50..150) * 100));
                let listing = Listing::new(&id, rng.choice(KINDS).unwrap(), price, Currency::USD);
                self.catalogue.insert(id, Item { listing, restocks: 0 });
            }
            let id = rng.choice(self.catalogue.keys()).unwrap().clone();
            let Item { listing, restocks } = self.catalogue.get_mut(&id).unwrap();
            match rng.u8(..8) {
                0..3 => listing.price_cents = Amount(rng.u64(50..150) * 100),
                3..6 => {
                    let was_out = listing.in_stock == Some(false);
                    (listing.in_stock, *restocks) = (Some(was_out), *restocks + u32::from(was_out));
                }
                6 => listing.return_window_days = Some(rng.u32(..100)),
                _ => {
                    self.catalogue.remove(&id);
                    store.delete_listings("shop", &[id], now).await.unwrap();
                }
            }
            // The whole feed each time, as a shop sends it.
            let feed: Vec<_> = self.catalogue.values().map(|item| item.listing.clone()).collect();
            store.upsert_listings("shop", &feed, now).await.unwrap();
        }
    }

    async fn act_as_agents(&mut self, step: u32) {
        let rng = &mut self.rng;
        let watch = json!({
            "title": rng.choice(KINDS), "price_cents": rng.u64(80..130) * 100,
            "check_interval_minutes": rng.choice([5, 60, 600, 1500]),
            "webhook_url": format!("https://{}/", HOSTS[step as usize % HOSTS.len()]),
        });
        self.site.post("/v1/watches", watch).await.ok();
        self.receivers.answer(HOSTS[1], if rng.bool() { 500 } else { 200 });
        self.receivers.answer(HOSTS[2], if step % 20 < 12 { 503 } else { 200 });

        let running =
            self.watches().await.into_iter().filter(|it| it.status != WatchStatus::Expired);
        let id = self.rng.choice(running.collect::<Vec<_>>()).unwrap().id;
        let (method, path) = match self.rng.u8(..10) {
            0 => ("DELETE", format!("/v1/watches/{id}")),
            1 => ("POST", format!("/v1/watches/{id}/pause")),
            2 | 3 => ("POST", "/v1/watches/resume".into()),
            _ => return,
        };
        self.site.send(method, &path, &[], "").await.ok();
    }

    /// Drops a worker at some point where it waits, with all that it had in memory.
    async fn kill_a_worker(mut self) -> Self {
        let mut polls = self.rng.u32(1..400);
        let died = {
            let mut run = pin!(self.site.app.run_once());
            let dying = poll_fn(|context| {
                polls -= 1;
                if polls == 0 {
                    Poll::Ready(true)
                } else {
                    run.as_mut().poll(context).map(|_| false)
                }
            });
            dying.await
        };
        if died {
            self.count("deaths");
            let TestApp { clock, database, .. } = &self.site;
            let settings = database.settings(&format!("rate_limit_per_minute = 0\n{SETTINGS}"));
            let builder = App::builder(settings)
                .clock(clock.clone())
                .webhook_transport(self.receivers.clone());
            drop(self.site.app);
            self.site.app = builder.build().await.unwrap();
        }
        self
    }

    /// What each watch has announced since the last call.
    async fn read_feed(&mut self) -> BTreeMap<WatchId, Vec<(String, Amount)>> {
        let page =
            self.site.get(&format!("/v1/events?limit=100&cursor={}", self.cursor)).await.ok();
        let page: EventPage = serde_json::from_value(page).unwrap();
        assert!(!page.has_more);
        self.cursor = page.next_cursor.unwrap();
        let mut announced = BTreeMap::<_, Vec<_>>::new();
        for event in page.events.into_iter().map(|record| record.body) {
            let (watch, reason) = (event.standing_want_id, event.reason.unwrap_or_default());
            match event.kind {
                EventType::Matches => assert_eq!(self.events.insert(event.event_id, watch), None),
                EventType::Ended if reason == "expired" => self.count("expiries"),
                _ => {
                    self.interrupted.insert(watch);
                    self.count(if reason.contains("HTTP") {
                        "automatic pauses"
                    } else {
                        "interruptions"
                    });
                }
            }
            for found in event.matches {
                match found.reasons.first().map(String::as_str) {
                    Some("Back in stock") => self.count("restocks"),
                    Some(reason) if reason.starts_with("Price dropped") => {
                        self.count("price drops")
                    }
                    _ => self.count("new matches"),
                }
                announced.entry(watch).or_default().push((found.source_id, found.price_cents));
            }
        }
        announced
    }

    /// `earlier` is the catalogue as it stood until this instant.
    async fn compare(&mut self, earlier: &Catalogue) {
        let (now, mut announced) = (self.site.clock.now(), self.read_feed().await);
        for watch in self.watches().await {
            let model = self.model.entry(watch.id).or_default();
            let (interval, mut expected) = (watch.notify.interval(), Vec::new());
            if let Some(checked_at) =
                watch.last_checked_at.filter(|&at| Some(at) > model.last_checked_at)
            {
                let before = model.last_checked_at.replace(checked_at);
                assert!(
                    before.is_none_or(|before| checked_at.since(before) >= interval),
                    "too soon: {watch:?}"
                );
                if watch.status != WatchStatus::Expired {
                    expected = model
                        .check(&watch, if checked_at == now { &self.catalogue } else { earlier });
                }
            }
            let is_on_time = watch.last_checked_at.is_some_and(|at| now < at + interval);
            assert!(is_on_time || !watch.active, "overdue at {now}: {watch:?}");
            let mut actual = announced.remove(&watch.id).unwrap_or_default();
            actual.sort();
            assert_eq!(actual, expected, "at {now}: {watch:?}");
        }
        assert_eq!(announced, BTreeMap::new(), "a cancelled watch announced matches");
    }

    async fn rows(&self) -> i64 {
        let url = format!("sqlite:{}", self.site.database.folder.path().join("iwant.db").display());
        let mut db = SqliteConnection::connect(&url).await.unwrap();
        let tables = sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'table'");
        let tables: Vec<String> = tables.fetch_all(&mut db).await.unwrap();
        let counts: Vec<_> =
            tables.iter().map(|table| format!("(SELECT COUNT(*) FROM {table})")).collect();
        sqlx::query_scalar(AssertSqlSafe(format!("SELECT {}", counts.join(" + "))))
            .fetch_one(&mut db)
            .await
            .unwrap()
    }

    /// With the receivers mended, every event arrives, and always with one body.
    async fn settle_deliveries(mut self) -> BTreeMap<&'static str, usize> {
        HOSTS.iter().for_each(|host| self.receivers.answer(host, 200));
        self.site.post("/v1/watches/resume", json!({})).await.ok();
        pass(&self.site, 8 * HOUR).await;
        self.read_feed().await;
        let running: BTreeSet<_> =
            self.watches().await.iter().filter(|it| it.active).map(|it| it.id).collect();
        let (mut bodies, mut taken, mut failures) =
            (BTreeMap::new(), BTreeSet::new(), BTreeMap::<_, u32>::new());
        for (request, status) in self.receivers.requests.lock().unwrap().iter() {
            let id =
                serde_json::from_str::<iwant_core::watch::Event>(&request.body).unwrap().event_id;
            assert_eq!(bodies.entry(id).or_insert(request.body.clone()), &request.body);
            taken.extend((*status == 200).then_some(id));
            *failures.entry(id).or_default() += u32::from(*status != 200);
        }
        assert!(bodies.keys().all(|id| self.events.contains_key(id)));
        for (id, watch) in &self.events {
            let was_given_up = self.interrupted.contains(watch) || failures.get(id) >= Some(&6);
            assert!(
                taken.contains(id) || (was_given_up && !running.contains(watch)),
                "{id} was lost"
            );
        }
        self.tally
    }
}

#[tokio::test]
async fn thirty_days_agree_with_a_naive_model() {
    let (site, receivers) = with_receivers(SETTINGS).await;
    let mut simulation = Simulation {
        site,
        receivers,
        rng: Rng::with_seed(30),
        catalogue: Catalogue::new(),
        next_id: 0,
        model: BTreeMap::new(),
        cursor: String::new(),
        events: BTreeMap::new(),
        interrupted: BTreeSet::new(),
        tally: BTreeMap::new(),
    };
    let (start, mut rows) = (simulation.site.clock.now(), Vec::new());
    for step in 0..DAYS * STEPS_A_DAY {
        // The odd milliseconds keep steps off the schedules of watches.
        let at = start
            + 24 / STEPS_A_DAY * HOUR * step
            + simulation.rng.u32(..350) * MINUTE
            + Duration::from_millis(step.into());
        simulation.site.clock.advance(at.since(simulation.site.clock.now()));
        let earlier = simulation.catalogue.clone();
        simulation.change_catalogue().await;
        simulation.act_as_agents(step).await;
        if step % 2 == 1 {
            simulation = simulation.kill_a_worker().await;
        }
        simulation.site.app.run_once().await.unwrap();
        simulation.compare(&earlier).await;
        rows.push(simulation.rows().await);
    }

    let thirds: Vec<i64> = rows.chunks(rows.len() / 3).map(|third| third.iter().sum()).collect();
    assert!(thirds[2] < thirds[1] * 11 / 10, "rows keep growing: {rows:?}");
    let tally = simulation.settle_deliveries().await;
    assert!(
        tally.len() == 7 && tally.values().all(|&count| count >= 5),
        "too little happened: {tally:?}"
    );
}
