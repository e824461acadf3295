//! A bar chart of how many times better than LLVM each figure is.

const LEFT: f64 = 190.0;
const WIDTH: f64 = 470.0;
const TOP: f64 = 44.0;
const ROW: f64 = 22.0;
const GAP: f64 = 12.0;
const MEASURES: [(&str, &str); 3] = [
    ("CPU time, one job", "#2f6fb3"),
    ("wall time", "#3d9a78"),
    ("peak memory", "#c9822b"),
];

/// Draws, for each job, LLVM's cost over tenure's in each measure. The scale is logarithmic.
pub(crate) fn svg(jobs: &[(&str, [f64; 3])]) -> String {
    let ratios = jobs.iter().flat_map(|(_, ratios)| ratios);
    let (low, high) = ratios.fold((1.0_f64, 2.0_f64), |(low, high), &ratio| {
        (low.min(ratio), high.max(ratio))
    });
    let (first, last) = (low.log2().floor(), high.log2().ceil());
    let x = |ratio: f64| LEFT + WIDTH * (ratio.log2() - first) / (last - first);
    let bottom = TOP + jobs.len() as f64 * (3.0 * ROW + GAP);

    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {}" width="720" font-family="sans-serif" font-size="13">"#,
            bottom + 28.0
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        r#"<text x="12" y="24" font-weight="bold">LLVM's cost divided by tenure's (longer is better; logarithmic scale)</text>"#.to_owned(),
    ];
    for tick in (first as i32..=last as i32).map(|power| 2.0_f64.powi(power)) {
        let (x, y) = (x(tick), bottom + 16.0);
        parts.push(format!(
            r##"<path d="M{x:.1} {}V{bottom}" stroke="#ddd"/>"##,
            TOP - 6.0
        ));
        parts.push(format!(
            r##"<text x="{x:.1}" y="{y}" text-anchor="middle" fill="#555">{tick}×</text>"##
        ));
    }
    for (group, (job, ratios)) in jobs.iter().enumerate() {
        let top = TOP + group as f64 * (3.0 * ROW + GAP);
        parts.push(format!(
            r#"<text x="12" y="{}" font-weight="bold">{job}</text>"#,
            top + 13.0
        ));
        for (row, (&ratio, (measure, colour))) in ratios.iter().zip(MEASURES).enumerate() {
            let (y, start, end) = (top + row as f64 * ROW, x(ratio.min(1.0)), x(ratio.max(1.0)));
            let (line, width) = (y + 13.0, end - start);
            parts.extend([
                format!(r#"<text x="{}" y="{line}" text-anchor="end">{measure}</text>"#, LEFT - 8.0),
                format!(r#"<rect x="{start:.1}" y="{y}" width="{width:.1}" height="17" fill="{colour}"/>"#),
                format!(r#"<text x="{:.1}" y="{line}">{ratio:.1}×</text>"#, end + 6.0),
            ]);
        }
    }
    parts.join("\n") + "\n</svg>\n"
}
