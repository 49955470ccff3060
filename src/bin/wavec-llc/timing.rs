//! Adds up the time inside the library's `pass` spans.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::Registry;

/// The total of each pass, in the order in which the passes first ended.
#[derive(Clone, Default)]
pub struct PassTimes(Arc<Mutex<Vec<(String, Duration)>>>);

struct Running {
    name: String,
    since: Instant,
}

impl Visit for Running {
    fn record_str(&mut self, _: &Field, value: &str) {
        self.name = value.to_owned();
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

impl PassTimes {
    /// Starts timing the passes of every thread.
    pub fn start() -> Self {
        let times = Self::default();
        _ = tracing::subscriber::set_global_default(Registry::default().with(times.clone()));
        times
    }
}

impl Layer<Registry> for PassTimes {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<Registry>) {
        let mut running = Running { name: String::new(), since: Instant::now() };
        attributes.record(&mut running);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(running);
        }
    }

    fn on_close(&self, id: Id, context: Context<Registry>) {
        let running = context.span(&id).and_then(|span| span.extensions_mut().remove::<Running>());
        let (Some(Running { name, since }), Ok(mut totals)) = (running, self.0.lock()) else {
            return;
        };
        match totals.iter_mut().find(|total| total.0 == name) {
            Some(total) => total.1 += since.elapsed(),
            None => totals.push((name, since.elapsed())),
        }
    }
}

impl fmt::Display for PassTimes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let totals = self.0.lock().map_err(|_| fmt::Error)?;
        let whole: Duration = totals.iter().map(|total| total.1).sum();
        write!(f, "{:<20}{:>10}{:>8}", "pass", "ms", "share")?;
        for (name, time) in totals.iter().chain(&[("total".to_owned(), whole)]) {
            let share = 100.0 * time.div_duration_f64(whole);
            write!(f, "\n{name:<20}{:>10.3}{share:>7.1}%", 1e3 * time.as_secs_f64())?;
        }
        Ok(())
    }
}
