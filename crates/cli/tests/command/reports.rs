//! `explain`, `--emit html` and `diff`.

use serde_json::Value;

use super::compile::{json_lines, with_crowded};
use super::{Folder, repository};

/// The data of a page.
fn data(html: &str) -> Value {
    let start = html.split_once(r#"type="application/json">"#).unwrap().1;
    serde_json::from_str(start.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_summary_names_the_peak_and_a_budget_that_cures_it() {
    let folder = with_crowded();
    let summary = folder.output("explain crowded.ron --max-regs 32");
    for part in ["at crowded.ron:2", "  2 | (body: [(\"v\"", "    64  `v`", "it has 32 threads"] {
        assert!(summary.contains(part), "{part} in\n{summary}");
    }
    let advice = summary.lines().find(|line| line.contains("no spills")).unwrap();
    let flags = advice.trim().split(" gives").next().unwrap();
    folder.output(&format!("compile crowded.ron {flags} --deny-spills"));
}

#[test]
fn the_summary_says_what_limits_the_warps() {
    let crowded = String::from_utf8(with_crowded().read("crowded.ron")).unwrap();
    let wide = crowded.replace("Compute(32)", "Compute(256)");
    let tiled = wide.replace("params:", r#"shared: [("tile", U32, 12000)], params:"#);
    let folder = Folder::new().with("wide.ron", wide).with("tiled.ron", tiled);
    let summary = folder.output("explain wide.ron --max-regs 80");
    assert!(
        summary.contains("Registers limit") && summary.contains("--max-regs 64 gives 32 warps"),
        "{summary}"
    );
    assert!(folder.output("explain tiled.ron").contains("Shared memory limits"));
}

/// The page's reasons and its map are worked out apart from the statistics, so each checks the other.
#[test]
fn every_spill_of_every_sample_has_its_reason_and_its_value() {
    let (folder, samples) = (Folder::new(), repository().join("shaders"));
    let command = format!("compile '{}' --max-regs 24", samples.display());
    folder.output(&format!("{command} --emit html -o out/"));
    let lines = json_lines(&folder.output(&format!("{command} --emit stats")));
    for (stats, name) in lines.iter().zip(folder.names("out")) {
        let page = data(&String::from_utf8(folder.read(&format!("out/{name}"))).unwrap());
        let rows = page["rows"].as_array().unwrap();
        let reasons = |start| {
            rows.iter()
                .filter_map(|row| row["why"]["text"].as_str())
                .filter(move |text| text.starts_with(start))
        };
        assert_eq!(stats["spill_stores"], reasons("Stores ").count(), "{name}");
        assert_eq!(stats["spill_loads"], reasons("Reloads ").count(), "{name}");
        assert!(reasons("Reloads ").all(|text| text.contains("It is live at")), "{name}");
        assert_eq!(stats["instructions"], page["sass"].as_array().unwrap().len());

        let mut spans: Vec<[u64; 5]> = serde_json::from_value(page["spans"].clone()).unwrap();
        spans.sort_unstable();
        assert!(
            spans.windows(2).all(|it| it[0][..2] != it[1][..2] || it[0][3] <= it[1][2]),
            "{name}"
        );
        assert!(spans.iter().all(|&[file, register, ..]| file > 0 || register < 22), "{name}");
    }
}

#[test]
fn names_stay_text() {
    let crowded = String::from_utf8(with_crowded().read("crowded.ron")).unwrap();
    let folder = Folder::new()
        .with("k.ron", crowded.replace("(body:", r#"(name: "</script>\u{1b}[2J", body:"#));
    assert!(!folder.output("explain k.ron").contains('\u{1b}'));
    let html = folder.output("compile k.ron --emit html");
    assert_eq!(data(&html)["blocks"][0]["name"], "</script>\u{1b}[2J");
}

/// The words of the line that starts with `first`.
fn words<'a>(text: &'a str, first: &str) -> Vec<&'a str> {
    text.lines().find(|line| line.trim().starts_with(first)).unwrap().split_whitespace().collect()
}

#[test]
fn a_diff_of_files_counts_what_is_helped_and_hurt() {
    let before = r#"{"shader": "a", "instructions": 10, "warps_per_sm": 8, "from_the_future": []}
        {"shader": "b", "instructions": 30, "warps_per_sm": 8}
        {"shader": "c", "instructions": 1} {"shader": "gone", "instructions": 1}"#;
    let after = r#"{"shader": "b", "instructions": 15, "warps_per_sm": 16}
        {"shader": "a", "instructions": 15, "warps_per_sm": 8} {"shader": "c", "error": "too wide"}"#;
    let folder = Folder::new().with("a.json", format!("\u{feff}{before}")).with("b.json", after);
    let diff = folder.output("diff a.json b.json");
    assert_eq!(words(&diff, "instructions")[1..], ["40", "30", "-25.0%", "1", "1"]);
    assert_eq!(words(&diff, "warps_per_sm")[1..], ["16", "24", "+50.0%", "1", "0"]);
    assert_eq!(words(&diff, "10 ->"), ["10", "->", "15", "+50.0%", "a"]);
    assert!(
        diff.contains("fails only after: c: too wide")
            && diff.contains("only before: 1, such as gone")
    );
    folder.refuses("diff a.json add.ron", 1, &["no statistics file", "add.ron:1"]);
}

#[test]
fn a_diff_of_flags_is_that_of_their_statistics() {
    let folder = with_crowded();
    folder.output("compile . --emit stats --sm 90 -o a.json");
    folder.output("compile . --emit stats --max-regs 32 -o b.json");
    let [of_flags, of_files] =
        ["diff '--sm 90' '--max-regs 32' .", "diff a.json b.json"].map(|it| folder.output(it));
    for figure in ["instructions", "spill_stores"] {
        assert_eq!(words(&of_flags, figure), words(&of_files, figure));
    }
    assert_eq!(words(&of_flags, "spill_stores")[3..], ["new", "0", "1"]);
    folder.refuses("diff --robust '--max-rgs 3' .", 2, &["--max-rgs"]);
    folder.refuses("diff --check --robust", 2, &["need shaders"]);
}
