//! Renders the mean ratios of the C benchmarks as an SVG bar chart.

use std::fmt::{self, Display};

use super::report::{Metric, ResultTable};

/// The metric, ratio column and title of each group of bars.
const GROUPS: [(Metric, &str, &str); 3] = [
    (Metric::Size, "to smaller", "Code size, to the smaller of LLVM -Oz and GCC -Os"),
    (Metric::Cycles, "to llc", "Cycles, to llc -O2"),
    (Metric::Time, "time to llc", "Compile time, to llc -O2"),
];
/// Dimensions in pixels. `UNIT_BAR_WIDTH` is the length of a bar for a ratio of 1.
const LINE_HEIGHT: usize = 22;
const LABEL_WIDTH: usize = 100;
const UNIT_BAR_WIDTH: f64 = 400.0;

pub struct Chart<'a>(pub &'a [ResultTable]);

impl Display for Chart<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let groups = GROUPS.map(|(metric, column, title)| {
            (
                title,
                Vec::from_iter(
                    self.0.iter().filter_map(|table| table.find_mean_for_c(metric, column)),
                ),
            )
        });
        let groups = || groups.iter().filter(|(_, bars)| !bars.is_empty());
        let height =
            LINE_HEIGHT * groups().map(|(_, bars)| 1 + bars.len()).sum::<usize>() + LINE_HEIGHT / 2;
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="560" height="{height}" font-family="sans-serif" font-size="13">"#
        )?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        let mut bottom = 0;
        for (title, bars) in groups() {
            bottom += LINE_HEIGHT;
            writeln!(out, r#"<text x="8" y="{}" font-weight="bold">{title}</text>"#, bottom - 4)?;
            for (cpu, ratio) in bars {
                let (top, baseline) = (bottom + 3, bottom + LINE_HEIGHT - 6);
                writeln!(out, r#"<text x="8" y="{baseline}">{cpu}</text>"#)?;
                for (bar_ratio, color) in [(1.0, "gainsboro"), (*ratio, "steelblue")] {
                    let width = bar_ratio * UNIT_BAR_WIDTH;
                    writeln!(
                        out,
                        r#"<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.0}" height="16" fill="{color}"/>"#
                    )?;
                }
                writeln!(
                    out,
                    r#"<text x="{}" y="{baseline}">{ratio:.2}</text>"#,
                    LABEL_WIDTH as f64 + UNIT_BAR_WIDTH + 16.0
                )?;
                bottom += LINE_HEIGHT;
            }
        }
        writeln!(out, "</svg>")
    }
}
