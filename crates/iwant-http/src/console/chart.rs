//! The geometry of a chart of stacked bars, in the units of its SVG.

use iwant_core::Timestamp;
use iwant_store::reports::{Day, Totals};
use serde::Serialize;

const LEFT: f64 = 48.0;
const WIDTH: f64 = 452.0;
const BOTTOM: f64 = 182.0;
const HEIGHT: f64 = 172.0;
const STEPS: u64 = 4;

#[derive(Serialize)]
pub(super) struct Chart {
    title: &'static str,
    total: u64,
    unmet: u64,
    /// From the bottom up.
    rules: Vec<Rule>,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Rule {
    y: f64,
    label: String,
}

#[derive(Serialize)]
struct Bar {
    day: Timestamp,
    total: u64,
    unmet: u64,
    x: f64,
    width: f64,
    top: f64,
    /// Where the part without a match meets the part with one.
    split: f64,
}

impl Chart {
    pub(super) fn new(title: &'static str, days: &[Day], pick: fn(&Day) -> Totals) -> Self {
        let counts = || days.iter().map(pick);
        let step = round_up(counts().map(|count| count.total).max().unwrap_or(0).div_ceil(STEPS));
        let y = |count: u64| BOTTOM - HEIGHT * count as f64 / (step * STEPS) as f64;
        let slot = WIDTH / days.len() as f64;
        let bar = |(position, day): (usize, &Day)| {
            let Totals { total, unmet } = pick(day);
            let x = LEFT + slot * (position as f64 + 0.15);
            Bar {
                day: day.start,
                total,
                unmet,
                x,
                width: slot * 0.7,
                top: y(total),
                split: y(total - unmet),
            }
        };
        Self {
            title,
            total: counts().map(|count| count.total).sum(),
            unmet: counts().map(|count| count.unmet).sum(),
            rules: (0..=STEPS).map(|n| Rule { y: y(n * step), label: short(n * step) }).collect(),
            bars: days.iter().enumerate().map(bar).collect(),
        }
    }
}

/// The next of 1, 2, 5, 10, 20 and so on.
fn round_up(number: u64) -> u64 {
    let power = 10_u64.pow(number.max(1).ilog10());
    [1, 2, 5]
        .map(|digit| digit * power)
        .into_iter()
        .find(|round| *round >= number)
        .unwrap_or(10 * power)
}

fn short(number: u64) -> String {
    match number {
        1_000_000.. => format!("{}M", number as f64 / 1e6),
        1000.. => format!("{}k", number as f64 / 1e3),
        _ => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_is_round_and_holds_the_tallest_bar() {
        let searches = Totals { total: 1500, unmet: 500 };
        let day = Day { start: Timestamp::MIN, searches, wants: Totals::default() };
        let Chart { rules, bars, .. } = Chart::new("", &[day], |day| day.searches);
        let labels: Vec<_> = rules.iter().map(|rule| rule.label.as_str()).collect();
        assert_eq!(labels, ["0", "500", "1k", "1.5k", "2k"]);
        assert_eq!((bars[0].top, bars[0].split), (rules[3].y, rules[2].y));
    }
}
