//! Dividing a worker's sends among hosts, and each host's among the agents that have events for it.
//!
//! A host has its own cap, so a slow one holds up only itself. While it answers quickly it holds
//! more events than it is sent at once, so that they are claimed in batches. Behind one host may
//! be the receivers of many agents, so each has a lane there, with an equal share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use iwant_store::watches::Queue;
use tokio::sync::Semaphore;

/// An answer within this time lets its host hold one more event.
const QUICK: Duration = Duration::from_millis(200);
const LARGEST_WINDOW: usize = 1024;
/// Sends to all hosts together, well within the usual limit of 1,024 open files.
const MOST_SENDS: usize = 512;
/// With half of those in use or this many events held, a host gets only `CROWDED_WINDOW`, so that
/// there is room left for hosts that are yet to come.
const CROWDED_EVENTS: usize = 2048;
const CROWDED_WINDOW: usize = 2;

pub(super) struct Lanes {
    /// Sends to one host at a time.
    cap: usize,
    hosts: HashMap<String, Host>,
    /// Counts the events that were let in.
    admitted: u64,
}

struct Host {
    /// A permit for each send at a time.
    turns: Arc<Semaphore>,
    /// How many events it may hold.
    window: usize,
    held: usize,
    /// By agent.
    lanes: HashMap<String, Lane>,
}

#[derive(Default)]
struct Lane {
    held: usize,
    /// How long its last send took.
    pace: Option<Duration>,
    /// The count of events that had been let in with its last one.
    served: u64,
}

impl Host {
    /// How many events a lane may hold. One that hangs leaves turns free for whoever comes next.
    fn share(&self, lane: &Lane, cap: usize) -> usize {
        let whole = match lane.pace {
            Some(pace) if pace < QUICK => self.window,
            Some(pace) if pace >= iwant_webhook::TIMEOUT => cap / 2,
            _ => cap,
        };
        (whole / self.lanes.len()).max(1)
    }
}

impl Lanes {
    pub(super) fn new(cap: usize) -> Self {
        Self { cap, hosts: HashMap::new(), admitted: 0 }
    }

    /// How many events to claim from each of the queues that have some due.
    pub(super) fn plan(&mut self, mut due: Vec<Queue>) -> Vec<(Queue, usize)> {
        self.keep_only(&due);
        due.sort_by_key(|Queue { host, agent }| self.hosts[host].lanes[agent].served);
        let cap = self.cap;
        let mut events: usize = self.hosts.values().map(|host| host.held).sum();
        let mut sends: usize = self.hosts.values().map(|host| host.held.min(cap)).sum();
        let (mut plan, mut planned) = (Vec::new(), HashMap::<&str, usize>::new());
        for queue in &due {
            if sends >= MOST_SENDS {
                break;
            }
            let (host, planned) =
                (&self.hosts[&queue.host], planned.entry(&queue.host).or_default());
            let (lane, held) = (&host.lanes[&queue.agent], host.held + *planned);
            let is_crowded = sends >= MOST_SENDS / 2 || events >= CROWDED_EVENTS;
            let window = if is_crowded { CROWDED_WINDOW } else { host.window };
            let more =
                host.share(lane, cap).saturating_sub(lane.held).min(window.saturating_sub(held));
            if more > 0 {
                (*planned, events) = (*planned + more, events + more);
                sends += (held + more).min(cap) - held.min(cap);
                plan.push((queue.clone(), more));
            }
        }
        plan
    }

    /// Lets in a claimed event, and returns the turns that it waits for.
    pub(super) fn enter(&mut self, queue: &Queue) -> Arc<Semaphore> {
        self.admitted += 1;
        let admitted = self.admitted;
        let host = self.host(queue);
        let lane = host.lanes.entry(queue.agent.clone()).or_default();
        (host.held, lane.held, lane.served) = (host.held + 1, lane.held + 1, admitted);
        Arc::clone(&host.turns)
    }

    /// Lets an event out, with the time that its send took, if it got its turn.
    pub(super) fn leave(&mut self, queue: &Queue, took: Option<Duration>) {
        let (cap, host) = (self.cap, self.host(queue));
        let lane = host.lanes.entry(queue.agent.clone()).or_default();
        (host.held, lane.held, lane.pace) = (host.held - 1, lane.held - 1, took.or(lane.pace));
        let was_quick = took.is_some_and(|took| took < QUICK);
        host.window = if was_quick { (host.window + 1).min(LARGEST_WINDOW) } else { cap };
    }

    /// Leaves a lane for each queue that is due or still holds an event.
    fn keep_only(&mut self, due: &[Queue]) {
        let names: HashSet<_> = due.iter().map(|queue| (&*queue.host, &*queue.agent)).collect();
        self.hosts.retain(|name, host| {
            host.lanes.retain(|agent, lane| lane.held > 0 || names.contains(&(&**name, &**agent)));
            !host.lanes.is_empty()
        });
        for queue in due {
            self.host(queue).lanes.entry(queue.agent.clone()).or_default();
        }
    }

    fn host(&mut self, queue: &Queue) -> &mut Host {
        self.hosts.entry(queue.host.clone()).or_insert_with(|| Host {
            turns: Arc::new(Semaphore::new(self.cap)),
            window: self.cap,
            held: 0,
            lanes: HashMap::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use iwant_webhook::TIMEOUT;

    use super::*;

    fn queue(agent: impl ToString) -> Queue {
        Queue { host: "https://hooks.example".into(), agent: agent.to_string() }
    }

    /// Plans for agents that all have a backlog, and lets in what was planned.
    fn claim(lanes: &mut Lanes, due: &[Queue]) -> Vec<(Queue, usize)> {
        let plan = lanes.plan(due.to_vec());
        for (queue, count) in &plan {
            (0..*count).for_each(|_| drop(lanes.enter(queue)));
        }
        plan
    }

    #[test]
    fn an_agent_whose_receiver_hangs_leaves_turns_free() {
        let (mut lanes, due) = (Lanes::new(16), [queue("hangs"), queue("sound")]);
        assert_eq!(claim(&mut lanes, &due[..1]), [(queue("hangs"), 16)]);
        (0..16).for_each(|_| lanes.leave(&due[0], Some(TIMEOUT)));
        assert_eq!(claim(&mut lanes, &due[..1]), [(queue("hangs"), 8)]);
        assert_eq!(claim(&mut lanes, &due), [(queue("sound"), 8)]);
    }

    #[test]
    fn more_agents_than_turns_take_them_in_turn() {
        let (mut lanes, due) = (Lanes::new(2), Vec::from_iter((0..6).map(queue)));
        for pair in due.chunks(2).cycle().take(4) {
            assert_eq!(claim(&mut lanes, &due), [(pair[0].clone(), 1), (pair[1].clone(), 1)]);
            pair.iter().for_each(|queue| lanes.leave(queue, Some(TIMEOUT)));
        }
    }
}
