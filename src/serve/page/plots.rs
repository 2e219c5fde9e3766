//! The page's drawings, as SVG that takes its colours from the style sheet.

use crate::boat::View;
use crate::measure::{HOUR, MINUTE, Millis, Position, Velocity, parse_time, timestamp};
use crate::tools::track;
use jiff::tz::TimeZone;
use maud::{Markup, html};
use serde_json::Value as Json;

const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 160.0;
/// More points than this are merged, keeping their extremes.
const MOST_POINTS: usize = 240;

fn polyline(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    points.into_iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect()
}

/// North is up and the anchor is in the middle, with six hours of track.
pub fn swing(view: View) -> Markup {
    let Some(anchorage) = view.now.anchorage() else { return html! {} };
    let offset = |place: Position| {
        let (metres, bearing) = anchorage.anchor.range_and_bearing(place);
        Velocity::new(metres, bearing)
    };
    let since = view.now.vessel.watch.map_or(0, |watch| watch.set_at).max(view.now.time - 6 * HOUR);
    let fixes: Vec<_> =
        track(view, since, view.now.time).unwrap_or_default().into_iter().map(|fix| offset(fix.1)).collect();
    let boat = view.now.position().map(offset);
    let reach = anchorage.radius.unwrap_or(30.0).max(boat.map_or(0.0, Velocity::size));
    let drawn = |offset: Velocity| (offset.east * 88.0 / reach, -offset.north * 88.0 / reach);
    html! {
        svg .swing viewBox="-100 -104 200 204" role="img" aria-label="The boat's swing round the anchor" {
            @if let Some(radius) = anchorage.radius { circle .limit r=(radius * 88.0 / reach) {} }
            text y="-94" text-anchor="middle" { "N" }
            polyline .mean points=(polyline(fixes.into_iter().chain(boat).map(drawn))) {}
            path .hook d="M-4 0h8M0 -4v8" {}
            @if let Some((x, y)) = boat.map(drawn) { circle .boat cx=(x) cy=(y) r="4" {} }
        }
    }
}

struct Point {
    at: Millis,
    least: f64,
    mean: f64,
    greatest: f64,
}

fn merged(points: &[Json]) -> Option<Point> {
    let column = |index: usize| points.iter().filter_map(move |point| point[index].as_f64());
    Some(Point {
        at: parse_time(points[0][0].as_str()?)?,
        least: column(1).fold(f64::INFINITY, f64::min),
        // Not the mean of the means: directions on both sides of north would point south.
        mean: points[points.len() / 2][2].as_f64()?,
        greatest: column(3).fold(f64::NEG_INFINITY, f64::max),
    })
}

/// A line for the mean and a band from least to greatest, both broken at gaps.
pub fn history(series: &Json, zone: Option<&TimeZone>) -> Markup {
    let all = series["points"].as_array().map_or(&[][..], Vec::as_slice);
    let size = all.len().div_ceil(MOST_POINTS).max(1);
    let points: Vec<Point> = all.chunks(size).filter_map(merged).collect();
    let [first, .., last] = &points[..] else { return html! {} };
    let least = points.iter().map(|point| point.least).fold(f64::INFINITY, f64::min);
    let greatest = points.iter().map(|point| point.greatest).fold(f64::NEG_INFINITY, f64::max);
    let (middle, range) = ((least + greatest) / 2.0, (greatest - least).max(0.2));
    let drawn = |at: Millis, value: f64| {
        (
            (at - first.at) as f64 / (last.at - first.at) as f64 * WIDTH,
            HEIGHT / 2.0 - (value - middle) / range * (HEIGHT - 4.0),
        )
    };
    let gap = (15 * MINUTE).max(3 * (last.at - first.at) / points.len() as Millis);
    let clock = |at: Millis| {
        let time = timestamp(at).to_zoned_datetime(zone.cloned().unwrap_or(TimeZone::UTC));
        format!("{}{}", time.strftime("%a %H:%M"), if zone.is_none() { " UTC" } else { "" })
    };
    let title = [&series["name"], &series["unit"]].into_iter().filter_map(Json::as_str).collect::<Vec<_>>().join(", ");
    html! {
        figure {
            figcaption { (title) }
            div .scale { @for value in [middle + range / 2.0, middle, middle - range / 2.0] { span { (format!("{value:.1}")) } } }
            svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) preserveAspectRatio="none" role="img" aria-label=(title) {
                @for y in [2.0, HEIGHT / 2.0, HEIGHT - 2.0] { line .rule x2=(WIDTH) y1=(y) y2=(y) {} }
                @for run in points.chunk_by(|a, b| b.at - a.at <= gap) {
                    @let top = run.iter().map(|point| drawn(point.at, point.greatest));
                    @let bottom = run.iter().rev().map(|point| drawn(point.at, point.least));
                    polygon .band points=(polyline(top.chain(bottom))) {}
                    polyline .mean points=(polyline(run.iter().map(|point| drawn(point.at, point.mean)))) {}
                }
            }
            div .times { span { (clock(first.at)) } span { (clock(last.at)) } }
        }
    }
}
